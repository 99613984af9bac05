"""AVR instructions for one pass of a tile, which keeps up to four sums in r2 to r17.

Z points at the weights and X at the values. r25:r24 counts the values, and r23:r22 points at the sums.
"""

from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.avr_assembly import CLEAR_R1
from mcugen.targets.primitives import Tile

_VALUE, _WEIGHT, _ZERO = ("r18", "r19"), ("r20", "r21"), "r22"
LOAD = "load"  # stands for lpm, or for ld on a chip whose tables are in data space


def one_pass(tile: Tile) -> Lines:
    sums = [[f"r{2 + 4 * lane + k}" for k in range(4)] for lane in range(tile.lanes)]
    every = [register for total in sums for register in total]
    stride, others = (rows * tile.weight.size for rows in (tile.height, tile.height - tile.lanes))
    value = [*(f"ld {each}, X+" for each in _VALUE), f"cp r18, {_ZERO}", f"cpc r19, {_ZERO}", "brne 2f"]
    return [
        Commented("keep where the sums go", ["push r22", "push r23"]),
        Commented("start from zero", (f"clr {register}" for register in (_ZERO, *every))),
        Commented("the next value", ["1:", *value]),
        Commented("it is zero: skip its weights", [f"adiw r30, {stride}", "rjmp 3f", "2:"]),
        *(line for lane, total in enumerate(sums) for line in _multiply_add(tile, lane, total)),
        Commented("past the weights of the other passes", [f"adiw r30, {others}"] * bool(others)),
        Commented("until the values run out", ["3:", "sbiw r24, 1", "breq 4f", "rjmp 1b", "4:"]),
        Commented("store the sums", ["pop r27", "pop r26", *(f"st X+, {register}" for register in every)]),
        CLEAR_R1,
    ]


def _multiply_add(tile: Tile, lane: int, total: list[str]) -> Lines:
    """The next weight times the value, byte by byte."""
    loads = (f"{LOAD} {register}, Z+" for register in _WEIGHT[: tile.weight.size])
    lines: Lines = [Commented(f"the weight for sum {lane}", loads)]
    for i, x in enumerate(_VALUE[: tile.value.size]):
        for j, w in enumerate(_WEIGHT[: tile.weight.size]):
            x_signed = tile.value.signed and i == tile.value.size - 1
            w_signed = j == tile.weight.size - 1
            low, high, *upper = total[i + j :]
            instruction = ("mul", "mulsu", "muls")[x_signed + w_signed]
            line = [f"{instruction} {w}, {x}" if w_signed else f"{instruction} {x}, {w}"]
            if x_signed or w_signed:  # a negative product leaves a borrow in the carry
                line += [f"sbc {register}, {_ZERO}" for register in upper]
            line += [f"add {low}, r0", f"adc {high}, r1", *(f"adc {register}, {_ZERO}" for register in upper)]
            lines.append(Commented(f"byte {i} of the value times byte {j} of the weight", line))
    return lines
