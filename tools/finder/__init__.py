"""Generates scenes of writing on paper, and trains the finder on them."""
