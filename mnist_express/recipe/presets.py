"""The named recipes."""

from dataclasses import replace

from mnist_express.errors import InputError
from mnist_express.recipe.schema import Recipe

_PLAIN = Recipe(dataset="digits", scaler="uniform", pca=None, k=3)
_EXPRESS = Recipe(
    synthetic=40_000,
    features="gradients",
    scaler="uniform",
    pca=192,
    metric=80,
    k=10,
    weights="distance",
    search="fast",
    second_look="on",
)
PRESETS = {
    "express": _EXPRESS,
    "plain": _PLAIN,
    "pca": replace(_PLAIN, pca=30),
    "textbook": Recipe(),
    "mlp": replace(_EXPRESS, classifier="mlp"),
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name]
