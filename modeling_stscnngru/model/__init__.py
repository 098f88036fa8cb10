"""The code that travels with the weights: flat files that import only torch, transformers and each other.

Those marked "No torch" also serve the engines that run without it.
"""
