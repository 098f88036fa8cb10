"""Reading and writing tables, pair files and the STS data sets."""
