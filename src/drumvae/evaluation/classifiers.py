"""Two listeners made of trees: one names a sound's class, one tells generated from real."""

import math
from collections.abc import Mapping

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from drumvae.evaluation.descriptors import STEPS
from drumvae.evaluation.statistics import Estimate, Groups, area_under_curve

_FOLDS = 5


def family(label: str) -> str:
    """Return the class that a listener would name: toms overlap in pitch, so they are one."""
    return "tom" if label.startswith("tom_") else label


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
    vectors: np.ndarray, groups: Groups, real: np.ndarray, real_groups: Groups, kin: np.ndarray
) -> Estimate:
    """Return the cross-validated chance that a sound seems less real than a real one does.

    ``kin`` is the real instrument that each sound resembles, or -1. A sound shares that
    instrument's fold: otherwise the classifier would learn to call the instrument generated,
    and a model that copies would score below chance and hide its other faults.
    """
    if min(groups.count, real_groups.count) < 2:
        return Estimate(math.nan, math.nan, math.nan)
    rng = np.random.default_rng(0)
    count = min(_FOLDS, groups.count, real_groups.count)
    fold_of = rng.permutation(real_groups.count) % count
    real_folds = fold_of[real_groups.index]
    own_folds = (rng.permutation(groups.count) % count)[groups.index]
    folds = np.where(kin >= 0, fold_of[kin], own_folds)
    if np.bincount(folds, groups.weights).max() > 0.6:  # all alike: leave some to learn from
        folds = own_folds

    # Trees can split on any difference, however small; noise hides those nobody could hear.
    both = np.vstack([vectors, real])
    both = both + rng.standard_normal(both.shape) * STEPS / 2
    generated = np.arange(len(both)) < len(vectors)
    all_folds = np.concatenate([folds, real_folds])
    weights = np.concatenate([groups.weights, real_groups.weights])
    scores = np.zeros(len(both))
    for fold in range(count):
        known = all_folds != fold
        sides = generated[known]
        balanced = weights[known] / np.bincount(sides, weights[known])[sides.astype(int)]
        forest = ExtraTreesClassifier(60, max_features=0.3, min_samples_leaf=2, random_state=fold)
        forest.fit(both[known], sides, sample_weight=balanced)
        scores[~known] = forest.predict_proba(both[~known])[:, 1]
    same_fold = folds[:, None] == real_folds
    return area_under_curve(scores[generated], groups, scores[~generated], real_groups, same_fold)
