"""Estimators: one for each kind of model, all with the interface in `base.py`."""
