"""The tuned CPU path of the multilingual model: tokenizer and network as compiled loops."""
