"""The ways to run a model, behind one protocol, and the choice among them."""
