"""Model card, publishing, server and demo."""
