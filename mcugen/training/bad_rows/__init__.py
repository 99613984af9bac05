"""Rows that the others contradict: a mistyped reference, or a glitch in a reading."""

from mcugen.training.bad_rows.finding import BadRow, find_bad_rows

__all__ = ["BadRow", "find_bad_rows"]
