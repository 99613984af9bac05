"""What integer operations cost on all the targets that a header is tuned for, as one number."""

from collections.abc import Callable, Sequence
from functools import cache

from mcugen.ir.integers import limbs
from mcugen.ir.operations import Clamp
from mcugen.targets.target import Target

_SIZE_FIRST = 5  # how much dearer a byte is when optimizing for size


class Costs:
    """Target describes each cost. Arguments are numbers of bits."""

    def __init__(self, targets: Sequence[Target], for_size: bool) -> None:
        self.targets = targets
        self.bytewise = any(target.bytewise for target in targets)
        self.from_zero = all(target.from_zero for target in targets)
        self.by_shifts = not all(target.has_multiplier for target in targets)
        self.table_byte = self._sum(lambda target: target.table_byte) * (_SIZE_FIRST if for_size else 1)
        self.multiply = cache(self._multiply)
        self.weight = cache(self._weight)
        self.shift = cache(self._shift)
        self.add = cache(self._add)
        self.start = cache(self._start)

    @property
    def widens_slowly(self) -> bool:
        """Whether a product of 64 bits takes several times as long as one of 32."""
        return self.multiply(32, 32, 64, 0, 0) > 5 * self.multiply(16, 16, 32, 0, 0)

    def _sum(self, cost: Callable[[Target], float]) -> float:
        return sum(cost(target) / target.pace for target in self.targets)

    def _multiply(
        self, a: int, b: int, total: int, left_shift: int, truncation: int, signed: bool = False
    ) -> float:
        if truncation and self.by_shifts:
            upper = self.multiply(a, max(b - truncation, 1), total, 0, 0, signed)
            return (
                upper
                + self.multiply(a - truncation, truncation, total, 0, 0, signed)
                + self.shift(truncation, a - truncation)
            )
        return self._sum(lambda target: target.multiply_cost(a, b, total, left_shift, truncation, signed))

    def _weight(
        self, a: int, weight: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        """Multiply by this positive constant."""
        if truncation and self.by_shifts:
            upper, lower = divmod(weight, 1 << truncation)
            cost = self.weight(a, upper, total, 0, 0, signed) + self.shift(truncation, a - truncation)
            return cost + self.weight(a - truncation, lower, total, 0, 0, signed)
        return self._sum(lambda target: target.weight_cost(a, weight, total, left_shift, truncation, signed))

    def origin(self, low: int, high: int) -> int:
        """The reading to measure an input from, where any will do. Targets that disagree get its low end."""
        origins = {target.origin(low, high) for target in self.targets}
        return origins.pop() if len(origins) == 1 else low

    def measuring(self, clamp: Clamp) -> float:
        """Subtract an input's origin."""
        return self._sum(lambda target: target.origin_cost(clamp.low, clamp.high, clamp.low + clamp.zero))

    def split(self) -> float:
        return self._sum(lambda target: target.split_cost())

    def _shift(self, amount: int, result: int) -> float:
        return self._sum(lambda target: target.shift_cost(amount, result))

    def _add(self, width: int) -> float:
        return self._sum(lambda target: limbs(width, target.limb))

    def _start(self, width: int) -> float:
        return self._sum(lambda target: target.start_cost(width))

    def clear(self, width: int) -> float:
        return self._sum(lambda target: target.clear_cost(width))

    def load(self, width: int) -> float:
        return self._sum(lambda target: limbs(width, target.limb) * target.load)

    def variable_shift(self, typical: int, width: int) -> float:
        return self._sum(lambda target: target.variable_shift_cost(typical, width))

    def control(self, instructions: int) -> float:
        """Branches and address arithmetic."""
        return self._sum(lambda target: instructions * target.branch)
