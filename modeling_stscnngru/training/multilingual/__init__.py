"""The stages that build the bundled multilingual model."""
