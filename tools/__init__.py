"""Programs that make parts of the package, and are not shipped with it."""
