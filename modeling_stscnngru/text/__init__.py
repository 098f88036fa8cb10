"""From text to tokens and flags, without torch."""
