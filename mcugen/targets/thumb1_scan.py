"""Thumb-1 instructions for a scan, up to the first reading that is out of range.

r0 points at the inputs, r1 at the rows and ip past them. r1 is left at the row that stopped it. The reading
is in r2, and the sums in SUMS. The low registers that they leave take a row's words, several in one load.
"""

from mcugen.ir.integers import INT32
from mcugen.targets.arm import UNIFIED
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.primitives import Scan

SUMS = ("lr", "r6", "r5")
_ROUND = 4  # inputs, where there is only one sum to share the cost of the loop
_WIDEST_PART = 47  # bits: its upper register is signed, and counts in units of 2^16


def is_wide(scan: Scan) -> bool:
    """Whether its sum has 64 bits. Two registers then hold what is added to it: upper * 2^16 + lower."""
    return scan.total.bits > 32


def suits(scan: Scan) -> bool:
    in_two_registers = scan.height == 1 and scan.value_bits <= 16 and scan.part_bits <= _WIDEST_PART
    return scan.weight == INT32 and (in_two_registers or not is_wide(scan))


def spare_registers(scan: Scan) -> list[str]:
    taken = SUMS[: scan.height + is_wide(scan)]
    return [register for register in ("r3", "r4", "r5", "r6") if register not in taken]


def scanning(scan: Scan) -> Lines:
    size, unrolled = scan.field.size, _ROUND if scan.height == 1 and not is_wide(scan) else 1
    lines = [UNIFIED]
    if skipped := -scan.count % unrolled:
        back = [f"subs r0, #{skipped * size}"] * scan.packed
        lines.append(Commented("the first round is a short one", [*back, "b 2f"]))
    row, checked = _loads(scan), 0
    for load in row:
        checked += 4 * len(load)
        if ("span" if size == 4 else "low") in load:
            break
    for step in range(unrolled):
        if step in (0, skipped):
            lines.append(Commented("the short round" if step else "each round", ["2:" if step else "1:"]))
        lines += _one_input(scan, row, step)
    onward = [f"adds r0, #{unrolled * size}"] * scan.packed
    return [
        *lines,
        Commented("until the rows run out", [*onward, "cmp r1, ip", "bne 1b", "b 4f", "3:"]),
        Commented("out of range: back to the start of its row", [f"subs r1, #{checked}", "4:"]),
    ]


def _loads(scan: Scan) -> list[dict[str, str]]:
    """A row's words and their registers, load by load. A 16-bit span is in the same word as low."""
    words = [name for name in scan.members if name != "span" or scan.field.size == 4]
    words += [f"weight {k}" for k in range(scan.height)]
    spare = spare_registers(scan)
    return [dict(zip(words[k:], spare, strict=False)) for k in range(0, len(words), len(spare))]


def _one_input(scan: Scan, row: list[dict[str, str]], step: int) -> Lines:
    place = f"#{step * scan.field.size}" if scan.packed else row[0]["offset"]
    reading = Commented("the reading", [f"{'ldrh' if scan.field.size == 2 else 'ldr'} r2, [r0, {place}]"])
    lines: Lines = []
    for load in row:
        lines.append(
            Commented(f"from its row: {', '.join(load)}", [f"ldmia r1!, {{{', '.join(load.values())}}}"])
        )
        lines += [reading] * (load is row[0])
        lines += [_use(scan, word, register) for word, register in load.items() if word != "offset"]
    return lines


def _use(scan: Scan, word: str, register: str) -> Commented:
    """What is done with one word of a row, which is in this register."""
    compare = [f"cmp r2, {register}", "bhi 3f"]
    match word.split():
        case ["low"] if scan.field.size == 2:
            halves = [f"subs r2, {register}", "uxth r2, r2", f"lsrs {register}, #16"]
            return Commented("less low, is it more than the span? They share a word", halves + compare)
        case ["low"]:
            return Commented("less low", [f"subs r2, {register}"])
        case ["span"]:
            return Commented("more than the span?", compare)
        case ["down"]:
            return Commented("drop its low bits", [f"lsrs r2, {register}"])
        case ["weight", _] if is_wide(scan):
            return Commented("times the weight, by halves", _wide_product(register))
    total = SUMS[int(word.removeprefix("weight "))]
    return Commented(f"times {word}", [f"muls {register}, r2", f"add {total}, {register}"])


def _wide_product(weight: str) -> list[str]:
    upper, lower = SUMS[:2]
    other = "r4" if weight == "r3" else "r3"
    high = [f"asrs {other}, {weight}, #16", f"muls {other}, r2", f"add {upper}, {other}"]
    low = [
        f"uxth {weight}, {weight}",
        f"muls r2, {weight}",
        f"lsrs {other}, r2, #16",
        f"add {upper}, {other}",
    ]
    return [*high, *low, "uxth r2, r2", f"adds {lower}, r2"]
