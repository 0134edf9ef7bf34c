"""From a picture to a `Reading`."""
