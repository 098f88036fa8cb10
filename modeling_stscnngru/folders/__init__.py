"""Finding, reading and saving a model folder, and its card."""
