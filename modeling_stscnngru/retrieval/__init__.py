"""Finding candidates by vectors and by spelling, ranking them, and the saved index."""
