"""The rows and columns to analyse: chosen, prepared, and placed in one space."""
