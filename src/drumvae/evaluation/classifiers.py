"""Two listeners made of trees: one names a sound's class, one tells generated from real."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.ensemble import ExtraTreesClassifier

from drumvae.classes import family
from drumvae.evaluation.statistics import Estimate, Groups, pair_mean

_FOLDS = 5
_ROUNDS = 3
_CLUSTER_SIZE = 2
_CROWDED = 0.3


class ClassListener:
    """A classifier of real sounds, to which every class and every instrument matters equally."""

    def __init__(self, real: Mapping[str, tuple[np.ndarray, Groups]]) -> None:
        vectors = np.vstack([vectors for vectors, _ in real.values()])
        families = [family(label) for label, (rows, _) in real.items() for _ in rows]
        weights = np.concatenate([groups.weights for _, groups in real.values()])
        self._forest = ExtraTreesClassifier(200, min_samples_leaf=3, random_state=0)
        self._forest.fit(vectors, families, sample_weight=weights)

    def agrees(self, vectors: np.ndarray, label: str) -> np.ndarray:
        """Return which sounds it takes for ``label``."""
        return self._forest.predict(vectors) == family(label)


def detectability(
    points: np.ndarray,
    groups: Groups,
    real: np.ndarray,
    real_groups: Groups,
    *,
    kin: np.ndarray,
    steps: np.ndarray,
) -> Estimate:
    """Return the cross-validated chance that a sound seems less real than a real one does.

    Parameters
    ----------
    kin
        The real instrument that each sound is a hit or a copy of, or -1.
    steps
        The least difference along each axis that could be heard.
    """
    if min(groups.count, real_groups.count) < 2:
        return Estimate(math.nan, math.nan, math.nan)
    both = np.vstack([points, real])
    generated = np.arange(len(both)) < len(points)
    weights = np.concatenate([groups.weights, real_groups.weights])
    own = np.concatenate([real_groups.count + groups.index, real_groups.index])
    drums = np.concatenate([np.where(kin < 0, own[generated], kin), real_groups.index])

    rng = np.random.default_rng(0)
    wins, pairs = np.zeros((2, len(points), len(real)))
    for _ in range(_ROUNDS):
        # Trees can split on any difference, however small; noise hides those nobody could hear.
        heard = both + rng.standard_normal(both.shape) * steps / 2
        clusters = _clusters(heard, drums)
        # A generator that repeats itself fills one cluster, and would leave nothing to learn from.
        crowded = generated & (np.bincount(clusters, weights * generated)[clusters] > _CROWDED)
        folds = _deal(
            np.where(crowded, clusters.max() + 1 + own, clusters), generated, weights, rng
        )
        scores = _cross_validate(heard, generated, weights, folds)
        same_fold = folds[generated, None] == folds[~generated]
        wins += same_fold * (np.sign(scores[generated, None] - scores[~generated]) + 1) / 2
        pairs += same_fold
    shares = wins / np.maximum(pairs, 1)
    return Estimate.of(pair_mean(shares, groups.resample(1), real_groups.resample(2), pairs))


def _clusters(points: np.ndarray, drums: np.ndarray) -> np.ndarray:
    """Gather drums that are alike, whichever side they are on, to go into one fold.

    Were a real drum's look-alikes in other folds, the classifier would learn to call that drum
    generated, and a model that imitates its training set would score below chance. Clustering
    without regard to the side keeps a perfect generator at chance.
    """
    names, index = np.unique(drums, return_inverse=True)
    centres = np.array([points[drums == name].mean(axis=0) for name in names])
    return fcluster(ward(centres), max(len(names) // _CLUSTER_SIZE, 2 * _FOLDS), "maxclust")[index]


def _deal(
    clusters: np.ndarray, generated: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return each sound's fold, such that the folds hold similar shares of either side."""
    loads = np.stack([np.bincount(clusters, weights * side) for side in (generated, ~generated)], 1)
    fold_loads, fold_of = np.zeros((_FOLDS, 2)), np.zeros(len(loads), int)
    for cluster in rng.permutation(len(loads)):
        fold_of[cluster] = (fold_loads @ loads[cluster]).argmin()
        fold_loads[fold_of[cluster]] += loads[cluster]
    return fold_of[clusters]


def _cross_validate(
    points: np.ndarray, generated: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Return how generated each sound seems to a forest that learnt from the other folds."""
    scores = np.zeros(len(points))
    for fold in np.unique(folds):
        known = folds != fold
        sides = generated[known].astype(int)
        if len(set(sides)) == 2:
            balanced = weights[known] / np.bincount(sides, weights[known])[sides]
            forest = ExtraTreesClassifier(30, max_features=0.3, min_samples_leaf=2, random_state=0)
            forest.fit(points[known], sides, sample_weight=balanced)
            scores[~known] = forest.predict_proba(points[~known])[:, 1]
    return scores
