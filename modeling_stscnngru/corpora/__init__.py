"""Public data sets, their protocols and their overlap, and labelled pairs."""
