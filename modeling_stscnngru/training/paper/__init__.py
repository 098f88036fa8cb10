"""Training the paper's presets and rebuilding its tables."""
