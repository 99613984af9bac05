"""AVR's instructions for adding a 16-bit sample to a window's sums, which Z points at.

A sum's upper bytes are touched only on a carry. A minimum can only change on a step down, and a maximum on a
step up, so each sample is compared with one of them.
"""

import itertools

from mcugen.ir.integers import limbs
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.avr_assembly import CLEAR_R1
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
        lines += _added("sum", at["sum"], _SAMPLE, [at["sum"] + k for k in upper])
    if "squares" in at:
        carries = [at["carries"] + k for k in range(sizes.get("carries", 0))]
        lines += [*_square(), *_added("squares", at["squares"], _SCRATCH, carries)]
    if "last" not in at:
        return [*lines, *_extreme(at, "least"), *_extreme(at, "most")]
    last = at["last"]
    swap = [
        f"ldd %A[a], Z+{last}",
        f"ldd %B[a], Z+{last + 1}",
        f"std Z+{last}, %A[u]",
        f"std Z+{last + 1}, %B[u]",
    ]
    fall = ["sub %A[a], %A[u]", "sbc %B[a], %B[u]", "brcs 2f", *["breq 3f"] * ("turns" in at)]
    lines += [
        Commented("take the last sample, and keep this one", swap),
        Commented("how far it fell", fall),
        *_extreme(at, "least"),
        *_turn(at, _DOWN),
        Commented("the end of a step down", ["rjmp 3f", "2:"]),
        Commented("how far it rose", ["com %B[a]", "neg %A[a]", "sbci %B[a], 255"]),
        *_extreme(at, "most"),
        *_turn(at, _UP),
        Commented("either way", ["3:"]),
    ]
    if "path" in at:
        lines += _added("path", at["path"], _SCRATCH[:2], [at["path"] + k for k in upper])
    return lines


def _added(member: str, at: int, registers: tuple[str, ...], upper: list[int]) -> Lines:
    lines = [
        Commented(
            f"add to byte {k} of {member}",
            [f"ldd %[t], Z+{at + k}", f"{'adc' if k else 'add'} %[t], {register}", f"std Z+{at + k}, %[t]"],
        )
        for k, register in enumerate(registers)
    ]
    return (
        [*lines, Commented("carry into its upper bytes", ["brcc 1f", *_incremented(upper)])]
        if upper
        else lines
    )


def _incremented(places: list[int]) -> list[str]:
    """The number whose bytes are at these places. It ends with the label 1."""
    return [
        step
        for at in places
        for step in (
            f"ldd %[t], Z+{at}",
            "inc %[t]",
            f"std Z+{at}, %[t]",
            "1:" if at == places[-1] else "brne 1f",
        )
    ]


def _square() -> Lines:
    """Three products, since the two that cross are equal."""
    crossed = ["add %B[a], r0", "adc %C[a], r1", "adc %D[a], %[t]"]
    return [
        Commented("the square of the low byte", ["mul %A[u], %A[u]", "movw %A[a], r0"]),
        Commented("the square of the high byte", ["mul %B[u], %B[u]", "movw %C[a], r0"]),
        Commented("their product, twice", ["mul %A[u], %B[u]", "clr %[t]", *crossed, *crossed]),
        CLEAR_R1,
    ]


def _extreme(at: dict[str, int], member: str) -> Lines:
    if member not in at:
        return []
    low, high = at[member], at[member] + 1
    skip = "brsh" if member == "least" else "brlo"
    test = [
        f"ldd %C[a], Z+{low}",
        f"ldd %D[a], Z+{high}",
        "cp %A[u], %C[a]",
        "cpc %B[u], %D[a]",
        f"{skip} 1f",
    ]
    return [
        Commented(f"the {member} so far?", test),
        Commented("then keep it", [f"std Z+{low}, %A[u]", f"std Z+{high}, %B[u]", "1:"]),
    ]


def _turn(at: dict[str, int], way: int) -> Lines:
    if "turns" not in at:
        return []
    swap = [f"ldd %C[a], Z+{at['way']}", f"ldi %D[a], {way}", f"std Z+{at['way']}, %D[a]"]
    count = [f"cpi %C[a], {_UP + _DOWN - way}", "brne 1f", *_incremented([at["turns"], at["turns"] + 1])]
    return [Commented("take the last direction, and keep this one", swap), Commented("count a turn", count)]
