"""Characters in lines, numbers and tables."""
