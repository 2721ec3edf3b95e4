"""The charts that only components need: arrays in, a `Chart` out."""
