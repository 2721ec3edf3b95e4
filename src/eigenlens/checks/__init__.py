"""Is it real? Evidence about a fit, as arrays in and frozen records out."""
