"""The numerical methods: arrays in, frozen records out."""
