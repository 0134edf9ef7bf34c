"""Data sets: the embedded ones, users' files, synthetic handwriting and augmentation."""
