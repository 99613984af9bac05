"""The Dataset: a table's complete rows, and the role of each column."""

from mcugen.training.dataset.dataset import Dataset
from mcugen.training.dataset.roles import Roles
from mcugen.training.dataset.rows import SEED, Rows

__all__ = ["SEED", "Dataset", "Roles", "Rows"]
