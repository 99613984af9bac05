"""The products of features that --degree asks for."""

from mcugen.data import Table
from mcugen.data.features import find_features, split
from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.model.formula import Formula
from mcugen.model.polynomial import Monomial, monomials, monomials_within
from mcugen.support.options import count
from mcugen.support.terminal import listing
from mcugen.training.options import DEGREES, Degree

Powers = int | tuple[int, ...]
"""The degree of the products, or each feature's own highest power."""


def powers_of(table: Table, features: tuple[Formula, ...], degree: Degree | None) -> Powers:
    """A feature that is given no power of its own has the first."""
    if not isinstance(degree, tuple):
        return degree if isinstance(degree, int) else 1
    powers = dict.fromkeys(features, 1)
    for item in (item for text in degree for item in split(text, table.names)):
        name, _, power = (part.strip() for part in item.rpartition("="))
        if not name:
            raise McugenError(f"--degree takes {DEGREES}, not {item!r}.")
        (feature, *_) = find_features(table, [name], (), ())
        if feature not in powers:
            known = listing(map(formula.show, features))
            raise McugenError(f"--degree names {name}, which is not among the features: {known}.")
        powers[feature] = count("--degree", power, DEGREES)
    return tuple(powers.values())


def terms_of(features: int, powers: Powers) -> tuple[Monomial, ...]:
    return monomials_within(powers) if isinstance(powers, tuple) else monomials(features, powers)
