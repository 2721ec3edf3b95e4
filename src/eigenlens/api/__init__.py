"""The public functions, which join the layers and resolve automatic choices."""
