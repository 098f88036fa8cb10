"""The text that the model learns from, and the teachers' labels for it."""
