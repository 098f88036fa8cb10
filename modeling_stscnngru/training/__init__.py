"""Training with the Hugging Face Trainer, and the recipes around it."""
