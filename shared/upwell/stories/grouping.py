"""Groups a window's keywords into stories by the posts that they share."""

import numpy as np

from upwell.compiled import Array, kernel

# A keyword joins a story when this share of its posts, beyond chance, use one of the story's keywords.
LINKED = 0.2
_PARTS_TRIED = 8


@kernel
def shared_posts(keywords: int, ranks: Array, posts: Array, weights: Array) -> Array:
    """For each pair of keywords, the weight of the posts that use both. Takes distinct uses in post order."""
    shared = np.zeros((keywords, keywords))
    first = 0
    for row in range(len(posts)):
        if posts[row] != posts[first]:
            first = row
        shared[ranks[row], ranks[row]] += weights[row]
        for other in range(first, row):
            shared[ranks[row], ranks[other]] += weights[row]
            shared[ranks[other], ranks[row]] += weights[row]
    return shared


@kernel
def group(shared: Array, voices: int, bridges: Array) -> Array:
    """For each keyword, best first, the rank of the keyword that leads its story. A bridge links no other."""
    sizes = np.diag(shared)
    order = np.concatenate((np.flatnonzero(~bridges), np.flatnonzero(bridges)))
    leads = np.arange(len(sizes))
    for place, keyword in enumerate(order):
        strongest = LINKED
        for other in order[:place]:
            smaller, larger = min(sizes[keyword], sizes[other]), max(sizes[keyword], sizes[other])
            chance = min(larger / voices, 0.5)
            link = (shared[keyword, other] / smaller - chance) / (1 - chance)
            if link > strongest and not bridges[other]:
                strongest, leads[keyword] = link, leads[other]
    return leads


@kernel
def find_bridges(shared: Array) -> Array:
    """The keywords whose posts fall into two sets that share nothing else."""
    sizes = np.diag(shared)
    bridges = np.zeros(len(sizes), np.bool_)
    for hub in range(len(sizes)):
        parts = np.flatnonzero(shared[hub] >= 0.1 * sizes[hub])[:_PARTS_TRIED]
        for a in parts:
            for b in parts:
                apart = a < b and a != hub and b != hub and shared[a, b] <= 0.05 * min(sizes[a], sizes[b])
                if apart and shared[hub, a] + shared[hub, b] >= 0.9 * sizes[hub]:
                    near_both = (shared[a] > 0.05 * sizes[a]) & (shared[b] > 0.05 * sizes[b])
                    bridges[hub] |= near_both.sum() == 1
    return bridges
