"""Synthetic handwriting, distortions, and training sets made with them."""
