"""Files of predictions: which column is which, and what its cells mean."""
