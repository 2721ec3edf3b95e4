"""What each chart shows, as plain data over a few marks."""
