"""The steps of the Pipeline: canonical digits in, probabilities out."""
