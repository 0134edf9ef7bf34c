"""One script a page. Each reads from top to bottom like its screen."""
