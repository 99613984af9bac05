"""The ways to compute one term of a sum, each with its cost and its error in the accumulator's counts."""

import math
from functools import cache
from typing import NamedTuple

from mcugen.ir.integers import Range, bits
from mcugen.plan.choices import Multiplier, WordLengths
from mcugen.plan.costs import Costs
from mcugen.plan.frontier import frontier
from mcugen.targets.digits import approximations

_LONG_OPERAND = 20  # bits
_INNER_ERROR = 1.5  # counts: about what a second factor's own arithmetic adds
_LEAST_INNER_ERROR = 0.5  # its last rounding alone


class _Narrowing(NamedTuple):
    """How a product is kept short: bits dropped from its operand, and from its low end or its weight's."""

    shift: int  # of the left operand
    left: int  # the bits that it keeps
    truncation: int  # see Product
    left_shift: int  # the weight's low bits that are zero, so that whole bytes need no multiplying
    cost: float  # of the shift


class Products:
    """`ratio` is how many counts one count of the left operand should add; `width` is the sum's bits."""

    def __init__(self, costs: Costs, words: WordLengths) -> None:
        self.costs, self.words = costs, words
        self.narrowings = cache(self._narrowings)
        self.with_constant = cache(self._with_constant)
        self.with_factor = cache(self._with_factor)

    def _narrowings(self, size: int, width: int) -> list[_Narrowing]:
        if self.words.looped:
            return [_Narrowing(0, size, 0, 0, 0.0)]
        bytewise = self.costs.bytewise
        if bytewise:
            kept, truncations = [8, 16, size - 1, size - 2, size - 8, size - 16], [8, 16]
        else:
            kept, truncations = [8, 11, 13, 14, 15, 16, 17, 19, 22], [8, 12, 16]
        if size > _LONG_OPERAND:  # its product has few bits to spare in 32, so the steps must be finer
            kept += [size - 3, size - 4]
            truncations += [] if bytewise else [10, 14]
        shapes = [(0, 0), *((truncation, 0) for truncation in truncations)]
        shapes += [(0, left_shift) for left_shift in range(8, width if bytewise or width > 32 else 0, 8)]
        return [
            _Narrowing(size - left, left, truncation, left_shift, self.costs.shift(size - left, left))
            for left in sorted({size, *(left for left in kept if 0 < left < size)})
            for truncation, left_shift in shapes
            if truncation < left
        ]

    def _with_constant(
        self, ratio: float, operand: Range, width: int
    ) -> list[tuple[float, float, Multiplier]]:
        half, signed, looped = (operand[1] - operand[0]) / 2, operand[0] < 0, self.words.looped
        options = [] if looped else [(0.0, abs(ratio) * half, Multiplier(0))]
        for shift, left, truncation, left_shift, shifting in self.narrowings(bits(*operand), width):
            wanted = math.ldexp(ratio, shift + truncation - left_shift)
            if not abs(wanted) < (1 << self.words.weight_bits - looped) - 1:
                continue
            for weight in approximations(wanted) if self.costs.by_shifts and not looped else [round(wanted)]:
                if not (abs(weight) >> truncation or looped):
                    continue
                real = math.ldexp(weight, left_shift - shift - truncation)
                lost = abs(real) * ((1 << shift) - 1) + abs(weight) % (1 << truncation)
                if looped:
                    cost = self.costs.multiply(
                        left, self.words.weight_bits, width, left_shift, truncation, signed
                    )
                else:
                    cost = shifting + self.costs.weight(
                        left, abs(weight), width, left_shift, truncation, signed
                    )
                error = abs(real - ratio) * half + lost / 2
                options.append((cost, error, Multiplier(weight << left_shift, shift, truncation)))
        return frontier(options)

    def _with_factor(
        self, ratio: float, operand: Range, width: int, values: tuple[float, float]
    ) -> list[tuple[float, float, Multiplier, float]]:
        """Each also gives the scale that the second factor must have. Its error is not yet in theirs."""
        low, high = values
        sign = -1 if high < 0 and not self.words.looped else 1  # an unsigned factor is the cheaper one
        signed = operand[0] < 0 or low <= 0 <= high
        options = []
        for shift, left, truncation, left_shift, shifting in self.narrowings(bits(*operand), width):
            scale = math.ldexp(sign / ratio, left_shift - shift - truncation)
            size = math.frexp(max(-low, high) / scale * 1.02)[1] + (low <= 0 <= high)
            if size > self.words.value_bits + 1 or (
                size <= truncation and (shift or truncation or left_shift)
            ):
                continue
            size = max(size, 1)
            cost = (
                shifting
                + self.costs.multiply(left, size, width, left_shift, truncation, signed)
                + bool(truncation) * self.costs.split()
            )
            error = (
                abs(ratio) * ((1 << shift) - 1) * (max(high, 0) - min(low, 0)) + (1 << truncation) - 1
            ) / 2
            count = abs(ratio * scale) * max(-operand[0], operand[1])  # what one of the factor's is worth
            way = cost, error, Multiplier(sign << left_shift, shift, truncation), scale
            options.append((cost + self.costs.add(size), error, count, way))
        usual, best = (
            [
                way
                for *_, way in frontier(
                    [(cost, own + inner * count, way) for cost, own, count, way in options]
                )
            ]
            for inner in (_INNER_ERROR, _LEAST_INNER_ERROR)
        )
        # The last may keep a sum within 32 bits, if its factor's own sum has bits to spare.
        return list(dict.fromkeys([*usual, *best[-1:]]))
