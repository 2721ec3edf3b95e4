"""Paints charts with Matplotlib, for image files and for the caller's own axes."""
