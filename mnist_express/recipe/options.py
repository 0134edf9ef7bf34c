"""The lists of choices that the commands, the pages and the training code share."""

from typing import Literal, NamedTuple, get_args

Scheme = Literal["holdout", "kfold", "leave-k-out", "loo"]
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)


class Augmentation(NamedTuple):
    distortion: str  # the name of a function in data/synthesis/distortions.py
    weakest: float  # its strength is drawn uniformly from this range
    strongest: float


# In the order in which they are applied.
AUGMENTATIONS = {
    "rotation": Augmentation("rotate", 3, 15),
    "shift": Augmentation("shift", 0.5, 2),
    "scale": Augmentation("scale", 0.85, 1.15),
    "shear": Augmentation("shear", 0.05, 0.3),
    "elastic": Augmentation("elastic", 0.5, 1.3),
    "flip": Augmentation("flip", 0, 0),
    "contrast": Augmentation("fade", 0.4, 1),
    "stroke": Augmentation("thicken", -1, 1.2),
    "noise": Augmentation("speckle", 10, 35),
    "cutout": Augmentation("cut_out", 4, 8),
}


class Scaling(NamedTuple):
    """A user's model is given `(pixels / unit - mean) / deviation`."""

    unit: float
    mean: float = 0
    deviation: float = 1


# The commonest first. The standardised one has MNIST's own mean and standard deviation.
SCALINGS = {
    "0..1": Scaling(255),
    "standardised": Scaling(255, 0.1307, 0.3081),
    "-1..1": Scaling(255, 0.5, 0.5),
    "0..255": Scaling(1),
}
