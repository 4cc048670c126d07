"""The paper's own test: how many of a window's keywords are also keywords of its LDA topics."""

from collections import defaultdict
from datetime import datetime

import polars as pl
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from upwell.model.messages import Window
from upwell.text.copies import bare_texts
from upwell.text.stopwords import built_in_stopwords
from upwell.text.words import word_keys

MOST_POSTS = 2000


def overlap_with_lda(posts: pl.DataFrame, runs: dict[str, list[Window]], topics: int) -> dict[str, list[float]]:
    """For each run and each window that lists keywords, the share of them that contain a topic's keyword."""
    stopwords = {key for code in ("en", "es", "fr", "pt", "id") for [key, *_] in _keys(built_in_stopwords()[code])}
    shares = defaultdict(list)
    for windows in zip(*runs.values(), strict=True):
        start, end = (datetime.fromisoformat(windows[0][edge]) for edge in ("window_start", "window_end"))
        texts = posts.filter(pl.col("created_at").is_between(start, end, "left"))["text"]
        documents = word_keys(bare_texts(texts.sample(min(len(texts), MOST_POSTS), seed=1)).texts().to_list())
        chosen = _topic_keywords([[word for word in words if word not in stopwords] for words in documents], topics)
        for name, window in zip(runs, windows, strict=True):
            if listed := _keys([burst["keyword"] for burst in window["bursts"]]):
                shares[name].append(sum(not chosen.isdisjoint(words) for words in listed) / len(listed))
    return shares


def _keys(texts: list[str]) -> list[list[int]]:
    return [keys for keys in word_keys(texts) if keys]


def _topic_keywords(documents: list[list[int]], topics: int) -> set[int]:
    """Each topic's likeliest word that no earlier topic took."""
    vectoriser = CountVectorizer(analyzer=list, min_df=2)
    model = LatentDirichletAllocation(topics, max_iter=5, random_state=1).fit(vectoriser.fit_transform(documents))
    words, chosen = vectoriser.get_feature_names_out(), set[int]()
    for weights in model.components_:
        chosen.update([words[column] for column in weights.argsort()[::-1][:topics] if words[column] not in chosen][:1])
    return chosen
