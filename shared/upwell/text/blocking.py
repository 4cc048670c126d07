"""Applies the block list. A blocked author or site drops a post, and a blocked term keeps it from being shown."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, loop, strings
from upwell.compiled.hashing import find, index_of, mix
from upwell.model.rules import Rules
from upwell.text.stretches import LINK, stretches_of
from upwell.text.tokens import BLOCKED, Tokens
from upwell.text.words import tokens_of, word_keys

_REPOSTED_AUTHOR = r"^RT @([^\s:]+)"
# A Mastodon server names its own accounts without a host, but the address of each post gives it.
_HOME_SERVER = r"^https?://([^/]+)/(?:@|users/)"
_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+]*://)?(?:[^/?#]*@)?(?:www\.)?([^/?#:]*)(?::\d*)?(.*)", re.DOTALL)


class _Terms(NamedTuple):
    """The `_run_key` of each blocked term, their `table` for `find`, and the most words that one has."""

    keys: Array
    table: Array
    longest: int


def blocked_or_hidden(posts: pl.DataFrame, rules: Rules) -> Array:
    """Whether the rules drop or hide each post. `posts` needs `text` and `author`, and may have `url`."""
    return dropped_by(posts, rules).to_numpy() | has_blocked_term(posts["text"], rules)


def dropped_by(posts: pl.DataFrame, rules: Rules) -> pl.Series:
    """Whether each post is by a blocked author, is from or links to a blocked site, or reposts such an author."""
    dropped = pl.repeat(False, len(posts), eager=True)
    if not (rules.blocked_authors or rules.blocked_sites):
        return dropped
    authors = posts["author"].cast(pl.String).str.strip_prefix("@"), posts["text"].str.extract(_REPOSTED_AUTHOR)
    # "@spam.example" may be a Bluesky handle or a Mastodon server, so it blocks both.
    for names in (*authors, authors[0].str.extract(r"@([^@]+\.[^@]+)$")):
        dropped |= names.str.to_lowercase().is_in(list(rules.blocked_authors)).fill_null(False)
    if rules.blocked_sites:
        homes = [posts["url"].cast(pl.String).str.extract(_HOME_SERVER)] if "url" in posts.columns else []
        for addresses in (*authors, *homes):
            dropped |= _on_sites(addresses, rules.blocked_sites)
        rows, links = _links(posts["text"])
        dropped |= pl.Series(np.isin(np.arange(len(posts)), rows[_on_sites(links, rules.blocked_sites).to_numpy()]))
    return dropped


def has_blocked_term(texts: pl.Series, rules: Rules) -> Array:
    """Whether each text has a blocked term or names a blocked author anywhere, quoted lines and opening included."""
    if not (rules.blocked_terms or rules.blocked_authors):
        return np.zeros(len(texts), np.bool_)
    tokens = tokens_of(texts)
    flag_blocked(tokens, rules)
    return np.diff(np.flatnonzero(tokens.flags & BLOCKED).searchsorted(tokens.firsts)) > 0


def flag_blocked(tokens: Tokens, rules: Rules) -> None:
    """Set BLOCKED in the flags of each blocked term's tokens, whatever their accents."""
    if rules.blocked_terms or rules.blocked_authors:
        _flag_terms(tokens, _terms(rules.blocked_terms, rules.blocked_authors))


def host_and_path(address: str) -> tuple[str, str]:
    """The parts by which a link, or an account's name, is compared with a blocked site.

    >>> host_and_path("https://WWW.Example.org/Shop/"), host_and_path("desk@example.org")
    (('example.org', '/shop'), ('example.org', ''))
    """
    parts = _ADDRESS.match(address.lower())
    assert parts
    return parts[1].rstrip("."), parts[2].rstrip("/")


def _links(texts: pl.Series) -> tuple[Array, pl.Series]:
    """The row of each link's text, and the links."""
    data, offsets = buffers(texts)
    found = stretches_of(data, offsets)[:-1]
    found = found[found["kind"] == LINK]
    bounds = np.concatenate([[0], np.column_stack([found["start"], found["end"]]).ravel()])
    return offsets.searchsorted(found["start"], "right") - 1, strings(data, bounds).gather_every(2, 1)


def _on_sites(addresses: pl.Series, sites: tuple[str, ...]) -> pl.Series:
    paths_of_host = _paths_of_host(sites)

    def is_blocked(address: str) -> bool:
        host, path = host_and_path(address)
        while "." in host:
            for blocked in paths_of_host.get(host, ()):
                if path.startswith(blocked) and not path[len(blocked) :][:1].isalnum():
                    return True
            host = host.partition(".")[2]
        return False

    candidates = addresses.filter(addresses.str.contains(".", literal=True)).unique().to_list()
    return addresses.is_in(list(filter(is_blocked, candidates))).fill_null(False)


@lru_cache(maxsize=4)
def _paths_of_host(sites: tuple[str, ...]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for host, path in map(host_and_path, sites):
        paths.setdefault(host, []).append(path)
    return paths


@lru_cache(maxsize=4)
def _terms(terms: tuple[str, ...], authors: tuple[str, ...]) -> _Terms:
    tags = [sign + term.replace(" ", "") for term in terms for sign in "#$"]
    runs = [keys for keys in word_keys([*terms, *tags, *("@" + author for author in authors)]) if keys]
    keys = np.array([_run_key(np.array(run, np.uint64)) for run in runs], np.uint64)
    return _Terms(keys, index_of(keys), max(map(len, runs), default=0))


@loop
def _run_key(keys: Array) -> np.uint64:
    """One key for the words whose `keys` stand together."""
    state = np.uint64(0)
    for key in keys:
        state = mix(state, key)
    return state


@loop
def _flag_terms(tokens: Tokens, terms: _Terms) -> None:
    """Set BLOCKED in `tokens.flags` wherever neighbouring tokens of one post are one of `terms`."""
    for post in range(len(tokens.firsts) - 1):
        end = tokens.firsts[post + 1]
        for token in range(tokens.firsts[post], end):
            for last in range(token, min(token + terms.longest, end)):
                if find(terms.table, terms.keys, _run_key(tokens.keys[token : last + 1])) >= 0:
                    for inside in range(token, last + 1):
                        tokens.flags[inside] |= BLOCKED
