"""The network that finds characters, their ink, and rulings."""
