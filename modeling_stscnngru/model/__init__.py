"""The code that travels with the weights: flat files that import only torch, transformers and each other."""
