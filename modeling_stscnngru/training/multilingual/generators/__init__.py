"""Training pairs, drawn from the text or made by small edits."""
