"""Each post's language: the platform's tag where there is one, else what its function words or a detector say."""

from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model.errors import UpwellError
from upwell.model.language_codes import NUMBERS, UNKNOWN, number_of
from upwell.settings.detection import Filtering
from upwell.text.copies import BareTexts
from upwell.text.plain_english import is_plain_english
from upwell.text.stopwords import built_in_stopwords

UNWANTED = -1

# A detector's answer for fewer letters is mostly wrong.
LETTERS_TO_DETECT = 12
# Its time grows with the text, and its answer hardly changes after this. A post that may be dropped is read whole.
CHARACTERS_READ = 64
# A post is confidently in another language when that scores this much, each wanted one scores under this share of it,
# and the post has fewer function words of a wanted language than this (check-ins name foreign places in English).
CONFIDENT, CLOSE_ENOUGH, FUNCTION_WORDS = 0.65, 0.75, 2

# Languages that a detector does not know, or files under a neighbour's name.
_FILED_UNDER = {"id": ["ms"], "gl": ["pt", "es"], "bs": ["hr"], "sr": ["hr"], "af": ["nl"], "ms": ["id"]}
# Often typed in Latin letters, for which the detectors have no model.
_OFTEN_ROMANISED = {"hi", "ur", "bn", "pa", "mr", "gu", "ta", "te", "kn", "ml", "ne"}

Scores = dict[str, float]


def languages_of(tags: pl.Series, bare: BareTexts, filtering: Filtering) -> Array:
    """Language numbers, with UNWANTED for the posts that are confidently in none of the named languages."""
    languages = np.full(len(tags), UNKNOWN, np.int16)
    if tags.null_count() < len(tags):
        numbers = {tag: number_of(tag) for tag in tags.unique().to_list() if tag is not None}
        languages = tags.replace_strict(numbers, default=UNKNOWN, return_dtype=pl.Int16).to_numpy(writable=True)
    wanted = [number_of(code) for code in filtering.languages]
    if wanted:
        languages[~np.isin(languages, [UNKNOWN, *wanted])] = UNWANTED
    rows = np.flatnonzero((languages == UNKNOWN) & (bare.letters >= LETTERS_TO_DETECT))
    if len(rows) and not wanted:
        is_english = is_plain_english(bare.data, bare.offsets, rows)
        languages[rows[is_english]], rows = NUMBERS["en"], rows[~is_english]
    if len(rows):
        texts = bare.texts()[rows]
        languages[rows] = _detect((texts if wanted else texts.str.head(CHARACTERS_READ)).to_list(), filtering)
    return languages


def _detect(texts: list[str], filtering: Filtering) -> Array:
    choose = _chooser(filtering.languages, filtering.detector)
    if filtering.detector == "langdetect":
        return np.array([choose(text, _langdetect_scores(text)) for text in texts])
    # The best guess alone costs far less than the scores, and settles a post if it is a wanted language.
    settled = {label: number_of(code) for label, code in _labels(filtering.languages).items()} or NUMBERS
    guesses = map(_eld().detect_mt, texts)
    languages = np.fromiter(map(settled.get, guesses, repeat(UNWANTED)), np.int16, len(texts))
    doubtful = np.flatnonzero(languages == UNWANTED)
    languages[doubtful] = [choose(texts[row], _eld().detect_details(texts[row]).scores) for row in doubtful.tolist()]
    return languages


def _labels(wanted: tuple[str, ...]) -> dict[str, str]:
    """The wanted language that each of a detector's labels stands for."""
    return {label: code for code in wanted for label in _FILED_UNDER.get(code, [])} | {code: code for code in wanted}


@cache
def _chooser(wanted: tuple[str, ...], detector: str) -> Callable[[str, Scores], int]:
    labels = _labels(wanted)
    romanised = not _OFTEN_ROMANISED.isdisjoint(wanted)
    known = (
        {name[:2] for name in _langdetect_factory().get_lang_list()} if detector == "langdetect" else _eldc().LANGUAGES
    )
    undetectable = any(code not in known and code not in _FILED_UNDER for code in wanted)

    stopwords = {code: set(words) for code, words in built_in_stopwords().items()}

    def choose(text: str, scores: Scores) -> int:
        best = max(scores.values(), default=0.0)
        for label, score in scores.items():
            if not wanted or (label in labels and score >= CLOSE_ENOUGH * best):
                return number_of(labels.get(label, label))
        in_latin_letters = len(text.encode()) < 1.3 * len(text)
        if best < CONFIDENT or undetectable or (romanised and in_latin_letters):
            return UNKNOWN
        words = set(text.lower().replace("’", "'").split()).difference(stopwords.get(next(iter(scores)), ()))
        spoken = (code for code in wanted if len(words & stopwords.get(code, set())) >= FUNCTION_WORDS)
        return next(map(number_of, spoken), UNWANTED)

    return choose


def _eldc() -> Any:
    try:
        import eldc
    except ImportError:
        raise UpwellError(
            "--detector eld needs the package eldc: install upwell[eld], which needs a C compiler, "
            "or use --detector langdetect"
        ) from None
    return eldc


@cache
def _eld() -> Any:
    eldc = _eldc()
    eldc.init()
    detector = eldc.instance()
    detector.set_scores(eldc.MAX_SCORES)
    return detector


@cache
def _langdetect_factory() -> Any:
    from pathlib import Path

    from langdetect import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    # In name order, since the order of a folder differs between machines.
    factory.load_json_profile([path.read_text("utf-8") for path in sorted(Path(PROFILES_DIRECTORY).iterdir())])
    factory.set_seed(0)
    return factory


def _langdetect_scores(text: str) -> Scores:
    from langdetect import LangDetectException

    detector = _langdetect_factory().create()
    detector.append(text)
    try:
        return {guess.lang[:2]: guess.prob for guess in detector.get_probabilities()}
    except LangDetectException:
        return {}
