"""Gathers a report from whatever analyses a result holds."""
