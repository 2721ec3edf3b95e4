"""Files, frames and arrays, read into named columns of raw cells."""
