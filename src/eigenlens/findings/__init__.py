"""Rules that turn evidence into sentences."""
