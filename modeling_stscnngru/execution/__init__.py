"""A task from file to file. The commands, the page and the Dask workers all call these."""
