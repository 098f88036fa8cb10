"""`Scorer`, its results and explanations, and translation in front of it."""
