"""Files that are written for people to open elsewhere."""
