"""What is compared, and what a shift costs. `counts` is (terms, days), and `totals` is each day's volume."""

import numpy as np

from upwell.model.days import FLOOR
from upwell.relations.warping import Warp, allowed_warp
from upwell.settings.relating import MOST_DAYS, Relating

# In the units of a scaled timeline, where the mean day is 0.5. A shift that holds throughout pays the edge toll
# twice; one that comes and goes to suit each peak is more often luck, and pays the full toll at every change.
TOLL = 3.0
EDGE_TOLL = 0.5

TALL = 4.0  # Standard deviations.


def warp_for(dates: np.ndarray, relating: Relating) -> Warp:
    if relating.scale == "none":
        return allowed_warp(dates, MOST_DAYS if relating.band is None else relating.band)
    return allowed_warp(dates, 1 if relating.band is None else relating.band, TOLL, EDGE_TOLL)


def scaled(counts: np.ndarray, totals: np.ndarray, relating: Relating) -> np.ndarray:
    """The timelines that are warped onto each other."""
    if relating.scale == "none":
        return (counts - counts.mean(1, keepdims=True)).astype(np.float32)
    # The root shortens tall peaks, so that their days matter more than their heights, and leaves noise small.
    peaks = np.sqrt(1 + excess(counts, totals) / TALL) - 1
    # With a mean of a half, 1 - cost / days is the share of their area that two timelines have in common.
    return (peaks / (2 * peaks.mean(1, keepdims=True))).astype(np.float32)


def excess(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Standard deviations by which each count exceeds the term's usual share of that day's volume, or 0."""
    mean_share = counts.sum(1, keepdims=True) / totals.sum()
    # A day under the floor is recorded as 0, but for a common term it was probably just under.
    likely = np.where(counts > 0, counts, np.minimum(mean_share * totals, FLOOR / 2))
    # The mean alone lets one great peak hide the others, and the median alone misses a plateau.
    usual = (mean_share + np.median(likely / totals, 1, keepdims=True)) / 2 * totals
    return np.maximum(counts - usual, 0) / np.sqrt(usual + 1)


def informative(counts: np.ndarray, totals: np.ndarray, relating: Relating, sigmas: float) -> np.ndarray:
    """Which timelines are `sigmas` standard deviations of noise from flat, both as shares and as counts."""
    if relating.scale == "none":
        return np.ptp(counts, 1) > 0
    # Under pure noise a day's squared excess has mean 1/2 and variance 5/4.
    noise = len(totals) / 2 + sigmas * np.sqrt(len(totals) * 5 / 4)
    peaked = [np.square(excess(counts, volume)).sum(1) > noise for volume in (totals, np.ones_like(totals))]
    return peaked[0] & peaked[1]
