"""The first stages, chained for an input that is in order and has an end."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from upwell.model.posts import Batch
from upwell.model.spans import Piece
from upwell.settings.detection import Filtering, WordLists
from upwell.stages.background import in_background
from upwell.stages.filter import Filter
from upwell.stages.sequence import Sequencer
from upwell.text.rule_files import RuleFiles
from upwell.text.tokenised_span import TokenisedSpan, tokenise_span

# How far one stage may run ahead of the next.
POSTS_AHEAD, TEXT_BYTES_AHEAD, PIECES_AHEAD = 150_000, 24 << 20, 8


def sequenced(batches: Iterable[Batch], sequencer: Sequencer, rule_files: RuleFiles) -> Iterator[Piece]:
    for batch in batches:
        yield from sequencer.add(batch.posts, rule_files.current())
    yield from sequencer.finish(rule_files.current())


def up_to(pieces: Iterable[Piece], last_second: int | None) -> Iterator[Piece]:
    """The pieces as they were when a second ended. The window that it falls in stays open."""
    for piece in pieces:
        if last_second is None or (
            (piece.decided or 0) < last_second and not (piece.posts["second"] > last_second).any()
        ):
            yield piece
        else:
            posts, events = (rows.filter(pl.col("second") <= last_second) for rows in (piece.posts, piece.events))
            yield replace(piece, posts=posts, events=events, closes=None, decided=last_second)
            return


def cleaned(pieces: Iterable[Piece], post_filter: Filter) -> Iterator[tuple[Piece, Piece]]:
    """Each piece, and what the filter makes of it in another thread."""
    return in_background(((piece, post_filter.clean(piece)) for piece in pieces), lambda pair: queue_share(pair[0]))


def queue_share(holder: Piece | TokenisedSpan) -> float:
    """How much of the queue between two stages some posts fill."""
    text_bytes = holder.posts["text"].estimated_size()
    return max(len(holder.posts) / POSTS_AHEAD, text_bytes / TEXT_BYTES_AHEAD, 1 / PIECES_AHEAD)


def clean_pieces(batches: Iterable[Batch], filtering: Filtering, word_lists: WordLists, window: int) -> Iterator[Piece]:
    pieces = sequenced(batches, Sequencer(window), RuleFiles(word_lists))
    return (clean for _, clean in cleaned(pieces, Filter(filtering)))


def tokenised_spans(
    batches: Iterable[Batch], filtering: Filtering, word_lists: WordLists, window: int
) -> Iterator[TokenisedSpan]:
    return in_background(
        map(tokenise_span, _by_span(clean_pieces(batches, filtering, word_lists, window))), queue_share
    )


def _by_span(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    span: list[list[Piece]] = [[]]
    for piece in pieces:
        span[0].append(piece)
        if piece.closes:
            span.append([])
            yield span.pop(0)  # Keeps no reference, so that the posts are freed when the next stage is done.
