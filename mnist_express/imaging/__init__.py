"""From a picture to its marks: decoding, ink from paper, lines and digits."""
