"""The Folds: every way of holding rows out that a Dataset allows."""

from mcugen.training.folds.folds import Folds, Splitting

__all__ = ["Folds", "Splitting"]
