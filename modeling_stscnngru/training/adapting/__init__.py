"""Fitting a trained model to a user's own texts, categories or pairs."""
