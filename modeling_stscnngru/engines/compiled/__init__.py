"""The multilingual model and its reader as compiled loops, for large jobs on CPUs."""
