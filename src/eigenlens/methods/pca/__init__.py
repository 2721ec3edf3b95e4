"""Principal component analysis, over any source of rows."""
