"""Clustering's second step: clusters merge while the evidence says that they are one speaker.

Three things weigh in: the voiceprints' calibrated ratio, the distance between the Gaussians, and whether the network
heard the two as one local speaker or as two. A room makes strangers alike to the first, other words make one voice
unlike itself to the second, and the third speaks only of neighbours, so none is enough alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import compress
from operator import add

import numpy as np

from voxtrace.core.arrays import Bools, Floats, Ints
from voxtrace.diarization.clustering import after_joining, nearest_pairs
from voxtrace.diarization.config import DiarizationConfig, SpeakerCount
from voxtrace.diarization.gaussians import Gaussians, pooled_covariance
from voxtrace.diarization.segmentation import Segmentation
from voxtrace.embedding.encoder import SpeakerStats
from voxtrace.embedding.voiceprints import Voiceprints
from voxtrace.features.filterbank import FRAMES_PER_SECOND
from voxtrace.scoring.system import System, bands_between

_FULL_LINK = 2 * FRAMES_PER_SECOND  # of each cluster in a window, for that window to count in full
_MOST_LINKS = 15  # windows. The network's mistakes repeat, so more are no more evidence
_USUAL, _PLENTY = 10.0, 30.0  # seconds of a cluster
_BRIEF_SECONDS = 3.0
_HARDLY_SPOKE = 0.5  # seconds
_AFFORDABLE = 0.5  # seconds that may be put wrong, to reach the user's count


@dataclass(frozen=True, eq=False)
class Cluster:
    """What is kept of one voice. Its size doesn't grow."""

    moments: Floats
    stats: SpeakerStats

    @property
    def seconds(self) -> float:
        return float(self.moments[0, 0]) / FRAMES_PER_SECOND

    def __add__(self, other: "Cluster") -> "Cluster":
        """A brief cluster joins a long one on little evidence, so it stays out of the voiceprint.

        Or it would weigh as much as the long one's excerpt, and if it is someone else, draw in all their later speech.
        """
        brief, long = sorted((self, other), key=lambda each: each.seconds)
        doubtful = brief.seconds < min(_BRIEF_SECONDS, long.seconds / 3)
        return Cluster(self.moments + other.moments, long.stats if doubtful else self.stats + other.stats)


@dataclass(frozen=True)
class _Merge:
    kept: int
    joined: int
    """One of the clusters on each side. The `joined` side has less speech."""
    seconds: float
    """Of that side: what a wrong choice would cost."""
    log_odds: float


def links_in(chunk: Segmentation, members: Bools) -> Floats:
    """(clusters, cells) → (2, clusters, clusters): in how many windows each two are one local speaker, and two."""
    shared = chunk.shared_frames(members)
    totals = np.add.reduceat(shared, chunk.homes.searchsorted(np.arange(len(chunk.windows))))
    weights = np.sqrt(np.minimum(totals / _FULL_LINK, 1))
    shares = shared * (weights / np.maximum(totals, 1))[chunk.homes]
    as_one = shares.T @ shares
    return np.stack([as_one, np.maximum(weights.T @ weights - as_one, 0)])


def pooled_links(links: Floats, labels: Ints, groups: int) -> Floats:
    """The links between so many groups of clusters, which `labels` number from 0."""
    members = (labels == np.arange(groups)[:, None]).astype(np.float32)
    return np.asarray(members @ links @ members.T)


def pooled(clusters: Sequence[Cluster], labels: Ints) -> list[Cluster]:
    return [reduce(add, compress(clusters, labels == label)) for label in np.unique(labels)]


def log_odds(system: System, prints: Voiceprints, moments: Floats, links: Floats, config: DiarizationConfig) -> Floats:
    """(clusters, clusters) that each two are one speaker."""
    gaussians = Gaussians.of(moments, pooled_covariance(moments))
    smaller = np.minimum.outer(gaussians.frames, gaussians.frames) / FRAMES_PER_SECOND
    joined, split = links * (_MOST_LINKS / np.maximum(links.sum(0), _MOST_LINKS))
    return np.asarray(
        config.encoder.merge_bias
        + system.within_recording(prints, prints)
        - config.distance_weight * gaussians.distances()
        + config.encoder.joined_weight * np.log1p(joined)
        - config.split_weight * np.log1p(2 * split)
        - config.encoder.size_weight * np.log(np.minimum(smaller, _PLENTY) / _USUAL)
        - config.encoder.telephone_penalty * np.logical_or.outer(prints.narrow, prints.narrow)
    )


def merge(
    system: System, clusters: Sequence[Cluster], links: Floats, config: DiarizationConfig, count: SpeakerCount
) -> Ints:
    """Each cluster's speaker, numbered from 0. There may be too few, if any more would be a guess."""
    merges = _merges(system, clusters, links, config, count.most) if len(clusters) > 1 else []
    while merges and len(clusters) - len(merges) < count.least:
        gains = _gains_of_undoing(merges)
        if gains.max() < -_AFFORDABLE:
            break
        del merges[gains.argmax()]
    labels = np.arange(len(clusters))
    for each in merges:
        sides = labels[[each.kept, each.joined]]
        labels[np.isin(labels, sides)] = sides.min()
    return np.unique(labels, return_inverse=True)[1]


def _merges(
    system: System, clusters: Sequence[Cluster], links: Floats, config: DiarizationConfig, most: int | None
) -> list[_Merge]:
    """Those that are likelier right than wrong, and then the cheapest that leave no more than `most`."""
    clusters, leaders, merges = list(clusters), np.arange(len(clusters)), list[_Merge]()
    stats = [each.stats for each in clusters]
    prints = system.voiceprints(stats, bands := bands_between(stats))
    while len(clusters) > 1:
        seconds, moments = np.array([each.seconds for each in clusters]), np.array([each.moments for each in clusters])
        odds = log_odds(system, prints, moments, links, config)
        first, second = nearest_pairs(-odds, 0)
        if not len(first) and most is not None and len(clusters) > most:
            first, second = (side[:1] for side in nearest_pairs(-odds * np.minimum.outer(seconds, seconds), np.inf))
        if not len(first):
            break
        for one, other in zip(first, second, strict=True):
            less, more = sorted((one, other), key=lambda at: seconds[at])
            merges.append(_Merge(leaders[more], leaders[less], seconds[less], odds[one, other]))
            clusters[one], leaders[one] = clusters[one] + clusters[other], leaders[more]
        labels, rest = after_joining(first, second, len(clusters)), np.delete(np.arange(len(clusters)), second)
        if len(rest) > 1:
            prints.records[first] = system.voiceprints([clusters[one].stats for one in first], bands).records
        clusters, leaders, prints = [clusters[at] for at in rest], leaders[rest], prints[rest]
        links = pooled_links(links, labels, len(rest))
    return merges


def _gains_of_undoing(merges: Sequence[_Merge]) -> Floats:
    """The seconds that each would put right, less those it would put wrong, given that a speaker is missing.

    They are likelier to be hidden by a doubtful merge, and by a large one. Or they hardly spoke, and none hides them.
    """
    seconds = np.array([each.seconds for each in merges])
    odds = seconds * np.exp(-np.array([each.log_odds for each in merges]).clip(-50, 50))
    return np.asarray(seconds * (2 * odds / (odds.sum() + _HARDLY_SPOKE) - 1))
