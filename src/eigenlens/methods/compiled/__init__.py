"""What the compiled loops share. Importing any module of this package loads Numba."""
