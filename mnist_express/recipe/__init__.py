"""A recipe says how to build a model. All of this package is quick to import, for `--help`."""

from mnist_express.recipe.naming import as_options, changed_settings, format_setting, run_name, slug
from mnist_express.recipe.options import AUGMENTATIONS, SCALINGS, SCHEMES, Scheme
from mnist_express.recipe.parsing import grid_from, listed, parse, parse_settings
from mnist_express.recipe.presets import PRESETS, preset
from mnist_express.recipe.schema import BUILT_IN_DATA, FEATURE_COUNTS, SETTINGS, Recipe, choices

__all__ = [
    "AUGMENTATIONS",
    "BUILT_IN_DATA",
    "FEATURE_COUNTS",
    "PRESETS",
    "SCALINGS",
    "SCHEMES",
    "SETTINGS",
    "Recipe",
    "Scheme",
    "as_options",
    "changed_settings",
    "choices",
    "format_setting",
    "grid_from",
    "listed",
    "parse",
    "parse_settings",
    "preset",
    "run_name",
    "slug",
]
