"""Tells stopwords from keywords: a stopword's share of the talk hardly varies.

A keyword that is learned by mistake can never burst again, and a stopword that is missed costs little. So every doubt
goes against learning.
"""

import polars as pl

from upwell.calibration.usage import Usage
from upwell.output.display import printable

MOST_DEVIATION = 0.3
# Where no capitals can show that a steady word is a name.
MOST_DEVIATION_WITHOUT_CASE = 0.2
# With fewer uses a window, the deviation is nearly all noise.
FEWEST_PER_WINDOW = 5
# Shares of a word's uses; see `Usage.words`.
MOST_CAPITALISED, LEAST_NATIVE, LEAST_STOPPED = 0.25, 0.75, 0.95


def judge_words(usage: Usage, deviations: pl.DataFrame) -> pl.DataFrame:
    """The frequent words, most used first, with their `deviation` and `verdict`: built in, learned or keyword."""
    judged = pl.col("per_window") >= FEWEST_PER_WINDOW
    worst = deviations.group_by("key").agg(pl.col("burst").any(), deviation=pl.col("at_most").filter(judged).max())
    word = pl.col("word")
    limit = pl.when(word.str.contains(r"\p{Cased}")).then(MOST_DEVIATION).otherwise(MOST_DEVIATION_WITHOUT_CASE)
    steady = (pl.col("deviation") <= limit) & ~pl.col("burst")
    name_or_number = (pl.col("capitalised") > MOST_CAPITALISED) | word.str.contains(r"^[#＃@＠\d]")
    # The list applies to all languages, and what is empty in one may be a keyword in another.
    learned = steady & ~name_or_number & (pl.col("native") >= LEAST_NATIVE)
    verdict = pl.when(pl.col("stopped") >= LEAST_STOPPED).then(pl.lit("built in")).when(learned).then(pl.lit("learned"))
    return (
        usage.words.join(worst, on="key", how="left")
        .select("word", "uses", "deviation", verdict=verdict.otherwise(pl.lit("keyword")))
        .sort("uses", "word", descending=[True, False])
    )


def stopword_list(words: pl.DataFrame) -> str:
    """The file that `--stopwords` reads."""
    sections = {
        "learned": "# Learned: frequent, and steady from window to window. Delete any that could be news.",
        "built in": "# Frequent, and already stopwords.",
    }
    lines = []
    for verdict, heading in sections.items():
        lines += [heading, *(printable(word.lower()) for word in words.filter(verdict=verdict)["word"])]
    return "\n".join(lines) + "\n"
