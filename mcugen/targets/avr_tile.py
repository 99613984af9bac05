"""AVR instructions for one pass of a tile, which keeps up to four sums in r2 to r17.

Z points at the weights, X at the values, r25:r24 past the values, and r23:r22 at the results. A tile of ReLUs
starts with Z at its biases, and the weights' address in r21:r20.
"""

from collections.abc import Sequence

from mcugen.targets import avr_assembly as assembly
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.primitives import Tile

VALUE, ZERO = ("r18", "r19", "r20", "r21"), "r23"
LOAD = "load"  # stands for lpm, or for ld on a chip whose tables are in data space


def sum_registers(count: int, size: int) -> list[list[str]]:
    return [[f"r{2 + size * lane + k}" for k in range(size)] for lane in range(count)]


def one_pass(tile: Tile) -> Lines:
    sums = sum_registers(tile.lanes, 4)
    every = [register for total in sums for register in total]
    stride, others = (rows * tile.weight.size for rows in (tile.height, tile.height - tile.lanes))
    if tile.relu_shift is None:
        cleared = ["clr r2", "clr r3", *(f"movw {pair}, r2" for pair in every[2::2])]
        start = [Commented("start from zero", cleared)]
        finish = [Commented("store the sums", (f"st X+, {register}" for register in every))]
    else:
        start = [Commented("start from the biases", (f"{LOAD} {register}, Z+" for register in every))]
        start.append(Commented("on to the weights", ["movw r30, r20"]))
        finish = [Commented("r1:r0 is a pair of zeros", ["clr r0"])]
        finish += [line for lane, total in enumerate(sums) for line in _relu(lane, total, tile.relu_shift)]
    value = [*(f"ld {each}, X+" for each in VALUE[:2]), f"cp r18, {ZERO}", f"cpc r19, {ZERO}", "breq 1b"]
    products = (
        multiply_add(lane, total, tile.value.size, tile.value.signed, tile.weight.size)
        for lane, total in enumerate(sums)
    )
    return [
        Commented("keep where the results go", ["push r22", "push r23", f"clr {ZERO}"]),
        *start,
        Commented("into the loop", ["rjmp 2f", "1:"]),
        Commented(
            "skip the weights of a zero", [f"adiw r30, {stride}", "cp r26, r24", "brne 2f", "rjmp 3f", "2:"]
        ),
        Commented("the next value", value),
        *(line for product in products for line in product),
        Commented("past the weights of the other passes", [f"adiw r30, {others}"] * bool(others)),
        Commented("until the values run out", ["cpse r26, r24", "rjmp 2b", "3:", "cpse r27, r25", "rjmp 2b"]),
        assembly.CLEAR_R1,
        Commented("where the results go", ["pop r27", "pop r26"]),
        *finish,
    ]


def multiply_add(lane: int, total: Sequence[str], value: int, signed: bool, weight: int) -> Lines:
    """Adds the value times the signed weight at Z, which moves on. `value` and `weight` are their bytes."""

    paired = value == 2 and weight > 1  # two products do not overlap, so one chain of carries adds both
    weight_registers = ["r20" if paired and j == 0 else "r22" for j in range(weight)]

    def product(i: int, j: int) -> list[str]:
        """Puts it in r1:r0. A negative one also leaves a borrow, which the bytes above it take."""
        x, w = VALUE[i], weight_registers[j]
        x_signed, w_signed = signed and i == value - 1, j == weight - 1
        instruction = ("mul", "mulsu", "muls")[x_signed + w_signed]
        borrows = [f"sbc {register}, {ZERO}" for register in total[i + j + 2 :] if x_signed or w_signed]
        return [f"{instruction} {w}, {x}" if w_signed else f"{instruction} {x}, {w}", *borrows]

    def added(place: int, *addends: str) -> list[str]:
        pairs = zip(total[place:], [*addends, *[ZERO] * len(total)], strict=False)
        return [f"{'adc' if k else 'add'} {to}, {addend}" for k, (to, addend) in enumerate(pairs)]

    lines: Lines = []
    for j, register in enumerate(weight_registers):
        lines.append(Commented(f"byte {j} of the weight for sum {lane}", [f"{LOAD} {register}, Z+"]))
        for i in range(min(value, len(total) - j)):
            if not (paired and i == j):
                lines.append(
                    Commented(f"times byte {i} of the value", product(i, j) + added(i + j, "r0", "r1"))
                )
            elif j:
                both = [*product(0, 0), "movw r20, r0", *product(1, 1), *added(0, "r20", "r21", "r0", "r1")]
                lines.append(Commented("byte 0 times byte 0, beside byte 1 times byte 1", both))
    return lines


def _relu(lane: int, total: list[str], shift: int) -> Lines:
    """Stores max(sum, 0) >> shift, which has 15 bits. Whole bytes need no shifting."""
    skip, odd = divmod(shift, 8)
    used = total[skip : skip + 2 + bool(odd)]
    pairs = [pair for k, pair in enumerate(total) if k % 2 == 0 and {pair, total[k + 1]} & {*used}]
    zeroing = (step for pair in pairs for step in (f"sbrc {total[3]}, 7", f"movw {pair}, r0"))
    lines = [Commented(f"zero, if sum {lane} is negative", zeroing)]
    if odd > 4 and len(used) == 3:
        lines += [assembly.doubled(used)] * (8 - odd)
        used = used[1:]
    else:
        lines += [assembly.halved(used, signed=False)] * odd
    return [*lines, Commented("store it", (f"st X+, {register}" for register in [*used, "r1"][:2]))]
