"""AVR's instructions for adding a 16-bit sample to a window's sums, which Z points at.

A sum's upper bytes are touched only on a carry. A minimum can only change on a step down, and a maximum on a
step up, so each sample is compared with one of them.
"""

import itertools

from mcugen.ir.integers import limbs
from mcugen.targets.avr_assembly import Lines
from mcugen.targets.primitives import WindowSums

_SAMPLE = ("%A[u]", "%B[u]")
_SCRATCH = ("%A[a]", "%B[a]", "%C[a]", "%D[a]")
_UP, _DOWN = 1, 2  # as the C has them


def add_sample(sums: WindowSums) -> Lines:
    sizes = {name: c_type.size for name, c_type in sums.members}
    at = dict(zip(sizes, itertools.accumulate(sizes.values(), initial=0), strict=False))  # it has no padding
    upper = range(2, limbs(sums.most.bit_length()))
    lines: Lines = []
    if "sum" in at:
        lines += _added(at["sum"], _SAMPLE, [at["sum"] + k for k in upper])
    if "squares" in at:
        carries = [at["carries"] + k for k in range(sizes.get("carries", 0))]
        lines += [*_square(), *_added(at["squares"], _SCRATCH, carries)]
    if "last" not in at:
        return [*lines, *_extreme(at, "least"), *_extreme(at, "most")]
    last = at["last"]
    lines += [
        [f"ldd %A[a], Z+{last}", f"ldd %B[a], Z+{last + 1}"],
        [f"std Z+{last}, %A[u]", f"std Z+{last + 1}, %B[u]"],
        ["sub %A[a], %A[u]", "sbc %B[a], %B[u]", "brcs 2f", *["breq 3f"] * ("turns" in at)],
        *_extreme(at, "least"),
        *_turn(at, _DOWN),
        ["rjmp 3f"],
        ["2: com %B[a]", "neg %A[a]", "sbci %B[a], 255"],
        *_extreme(at, "most"),
        *_turn(at, _UP),
        ["3:"],
    ]
    return lines + (_added(at["path"], _SCRATCH[:2], [at["path"] + k for k in upper]) if "path" in at else [])


def _added(at: int, registers: tuple[str, ...], upper: list[int]) -> Lines:
    lines = [
        [f"ldd %[t], Z+{at + k}", f"{'adc' if k else 'add'} %[t], {register}", f"std Z+{at + k}, %[t]"]
        for k, register in enumerate(registers)
    ]
    return [*lines, ["brcc 1f"], *_incremented(upper)] if upper else lines


def _incremented(places: list[int]) -> Lines:
    """The number whose bytes are at these places. It ends with the label 1."""
    return [
        [f"ldd %[t], Z+{at}", "inc %[t]", f"std Z+{at}, %[t]", "1:" if at == places[-1] else "brne 1f"]
        for at in places
    ]


def _square() -> Lines:
    """Three products, since the two that cross are equal."""
    crossed = ["add %B[a], r0", "adc %C[a], r1", "adc %D[a], %[t]"]
    return [
        ["mul %A[u], %A[u]", "movw %A[a], r0"],
        ["mul %B[u], %B[u]", "movw %C[a], r0"],
        ["mul %A[u], %B[u]", "clr %[t]"],
        crossed,
        [*crossed, "clr r1"],
    ]


def _extreme(at: dict[str, int], member: str) -> Lines:
    if member not in at:
        return []
    low, high = at[member], at[member] + 1
    skip = "brsh" if member == "least" else "brlo"
    return [
        [f"ldd %C[a], Z+{low}", f"ldd %D[a], Z+{high}"],
        ["cp %A[u], %C[a]", "cpc %B[u], %D[a]", f"{skip} 1f"],
        [f"std Z+{low}, %A[u]", f"std Z+{high}, %B[u]", "1:"],
    ]


def _turn(at: dict[str, int], way: int) -> Lines:
    if "turns" not in at:
        return []
    return [
        [f"ldd %C[a], Z+{at['way']}", f"ldi %D[a], {way}", f"std Z+{at['way']}, %D[a]"],
        [f"cpi %C[a], {_UP + _DOWN - way}", "brne 1f"],
        *_incremented([at["turns"], at["turns"] + 1]),
    ]
