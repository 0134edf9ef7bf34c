"""Finding, rebuilding and evaluating runs."""
