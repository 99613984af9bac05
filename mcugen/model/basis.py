"""A design matrix's columns, and the exact conversion of coefficients from one scaling to another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mcugen.errors import McugenError
from mcugen.model.layers import term_matrix
from mcugen.model.polynomial import Monomial, Polynomial, substitute
from mcugen.support.arrays import Floats


@dataclass(frozen=True)
class Basis:
    """The columns of a design matrix: ones, then products of (feature - mean) / std."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    terms: tuple[Monomial, ...]
    intercept: bool  # without one, the first column is zeros, which keeps theta[0] at zero

    def design(self, features: Floats, spare: int = 0) -> Floats:
        """The design matrix, with `spare` unset columns after it."""
        matrix = np.empty((len(features), 1 + len(self.terms) + spare), order="F")
        matrix[:, 0] = self.intercept
        scaled = matrix[:, 1 : 1 + len(self.mean)]
        np.subtract(features, self.mean, out=scaled)
        scaled /= self.std
        if len(self.terms) > len(self.mean):
            with np.errstate(all="ignore"):
                matrix[:, 1 : 1 + len(self.terms)] = term_matrix(scaled, self.terms)
        return matrix

    def unscaled(self) -> "Basis":
        return Basis((0.0,) * len(self.mean), (1.0,) * len(self.std), self.terms, self.intercept)


def rescale(theta: Iterable[Iterable[float | Fraction]], source: Basis, target: Basis) -> Floats:
    """Rows of coefficients that give in `target` what these give in `source`, rounded once."""
    if source == target:
        return np.array([[float(value) for value in row] for row in theta])
    positions = list(zip(source.mean, source.std, target.mean, target.std, strict=True))
    gains = [Fraction(new_std) / Fraction(std) for _, std, _, new_std in positions]
    offsets = [(Fraction(new_mean) - Fraction(mean)) / Fraction(std) for mean, std, new_mean, _ in positions]
    terms = ((), *source.terms)
    polynomials = (
        {term: Fraction(value) for term, value in zip(terms, row, strict=True) if value} for row in theta
    )
    return np.array([_rounded(substitute(each, gains, offsets), terms) for each in polynomials])


def _rounded(polynomial: Polynomial, terms: Sequence[Monomial]) -> list[float]:
    try:
        return [float(polynomial.get(term, 0)) for term in terms]
    except OverflowError as error:
        raise McugenError(
            "A coefficient is too large for floating point. Lower --degree, or change the columns' units."
        ) from error
