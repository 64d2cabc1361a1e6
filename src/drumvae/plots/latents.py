"""Maps of where a model puts the sounds that it was trained on."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drumvae.engine import Engine
from drumvae.errors import ArgumentError, DrumVAEError
from drumvae.plots import canvas

METHODS = {"pca": "PCA", "tsne": "t-SNE", "umap": "UMAP"}

_MAX_POINTS = 3_000


def latent_map(
    pipeline: Engine,
    *,
    method: str = "pca",
    dimensions: int = 2,
    seed: int = 0,
    ax: Axes | None = None,
) -> Figure:
    """Draw the training sounds' latents, or 3,000 of them at random, coloured by class.

    Parameters
    ----------
    method, dimensions, seed
        As for :func:`project`.
    ax
        Axes to draw on. For three dimensions they must have ``projection="3d"``.
    """
    if ax is not None and (ax.name == "3d") != (dimensions == 3):
        raise ArgumentError("Give axes with projection='3d' for three dimensions, and only then.")
    latents = pipeline.latents
    chosen = np.sort(np.random.default_rng(seed).permutation(len(latents))[:_MAX_POINTS])
    points = project(
        latents.values.numpy()[chosen], method=method, dimensions=dimensions, seed=seed
    )
    labels = np.array([label or canvas.UNLABELLED for label in latents.labels])[chosen]

    figure, axes = canvas.single(
        ax, (6.5, 5), subplot_kw={"projection": "3d"} if dimensions == 3 else {}
    )
    for label, colour in canvas.colours(labels.tolist()).items():
        own = points[labels == label].T
        axes.scatter(*own, s=9, color=colour, alpha=0.8, linewidths=0, label=canvas.plain(label))
    axes.set(
        **{
            f"{axis}label": f"{METHODS[method]} {i + 1}"
            for i, axis in enumerate("xyz"[:dimensions])
        }
    )
    beside = 1.15 if dimensions == 3 else 1
    axes.legend(loc="center left", bbox_to_anchor=(beside, 0.5), frameon=False, markerscale=2)
    return figure


def project(
    latents: np.ndarray, *, method: str = "pca", dimensions: int = 2, seed: int = 0
) -> np.ndarray:
    """Return latents ``[sounds, latent_size]`` as points ``[sounds, dimensions]``.

    Parameters
    ----------
    method
        "pca", "tsne", or "umap", which needs the extra of that name.
    dimensions
        2 or 3.
    seed
        The same seed gives the same map.
    """
    if method not in METHODS:
        raise ArgumentError(f"Unknown method {method!r}. The methods are: {', '.join(METHODS)}.")
    if dimensions not in (2, 3):
        raise ArgumentError(f"dimensions must be 2 or 3, not {dimensions!r}.")
    count, size = latents.shape
    # A small library or latent still gets a map: the dimensions that it lacks are zero.
    if method == "pca" or min(count - 2, size) < dimensions:
        centred = latents - latents.mean(axis=0)
        axes = np.linalg.svd(centred, full_matrices=False)[2][:dimensions]
        return np.pad(centred @ axes.T, ((0, 0), (0, dimensions - len(axes))))
    if method == "tsne":
        from sklearn.manifold import TSNE

        return TSNE(
            dimensions, perplexity=min(30, (count - 1) / 3), random_state=seed
        ).fit_transform(latents)
    try:
        from umap import UMAP
    except ImportError as error:
        raise DrumVAEError(
            "UMAP needs the umap extra: pip install umap-learn. Or use 'tsne' or 'pca'."
        ) from error
    reducer = UMAP(min(15, count - 1), dimensions, random_state=seed, n_jobs=1)
    return reducer.fit_transform(latents)
