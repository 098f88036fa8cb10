"""Jobs on a Dask cluster whose machines see the same disk."""
