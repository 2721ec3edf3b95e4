"""Tables that are read in batches, here or on a Dask cluster."""
