"""Pure functions from a run to a table. Pages and commands only show them."""
