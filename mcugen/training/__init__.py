"""Training: from a Table to a Model, and an account of how good it is. `fit.py` puts the parts together."""
