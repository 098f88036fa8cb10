"""Scoring pairs and files, search and explanations."""
