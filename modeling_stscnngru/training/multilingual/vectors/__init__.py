"""The vocabulary, the reader's tables and the word vectors."""
