"""Painters for the terminal, for image files and for the HTML report."""
