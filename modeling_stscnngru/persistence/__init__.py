"""Model folders: writing, reading and describing them."""
