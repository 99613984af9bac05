"""AVR instructions for a scan, up to the first reading that is out of range.

Z points at the rows, r25:r24 past them, X at the sums and r23:r22 at the inputs. Z is left at the row that
stopped it. The sums are kept in r2 and up, and the products are those of a tile.
"""

from collections.abc import Sequence

from mcugen.ir.integers import limbs
from mcugen.targets import avr_assembly as assembly
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.avr_tile import LOAD, VALUE, ZERO, multiply_add, sum_registers
from mcugen.targets.primitives import Scan

_SUM_REGISTERS = 14  # r2 to r15. Where rows have offsets, r17:r16 keeps the inputs' address


def sum_bytes(scan: Scan) -> int:
    """As in any AVR assembly, a wide sum's upper bytes are left alone where its range has no use for them."""
    return max(scan.total.bytes, 4)


def suits(scan: Scan) -> bool:
    return scan.weight_bits <= 32 and scan.height * sum_bytes(scan) <= _SUM_REGISTERS


def scanning(scan: Scan) -> Lines:
    assert scan.total.has
    sums, members = sum_registers(scan.height, sum_bytes(scan)), scan.members
    weight_bytes = limbs(scan.weight_bits)
    u = VALUE[: scan.field.size]
    unused = [f"adiw r26, {scan.total.has.size - sum_bytes(scan)}"] * (scan.total.has.size > sum_bytes(scan))
    checked = sum(members[name].size for name in ("offset", "low", "span") if name in members)

    def with_member(first: str, carrying: str) -> list[str]:
        """An instruction for each byte of u, with that byte of the row's next member in r0."""
        steps = ((f"{LOAD} r0, Z+", (carrying if k else first).format(each)) for k, each in enumerate(u))
        return [step for pair in steps for step in pair]

    loads = (step for total in sums for step in (*(f"ld {each}, X+" for each in total), *unused))
    stores = (step for total in sums for step in (*(f"st X+, {each}" for each in total), *unused))
    lines: Lines = [
        Commented("keep where the sums are", ["push r26", "push r27"]),
        Commented("load the sums", loads),
        Commented(
            "the inputs", [f"movw {'r26' if scan.packed else 'r16'}, r22", f"clr {ZERO}", "rjmp 2f", "1:"]
        ),
        Commented("out of range: back to the start of its row", [f"sbiw r30, {checked}", "rjmp 5f", "2:"]),
    ]
    if not scan.packed:
        offset = [f"{LOAD} r26, Z+", f"{LOAD} r27, Z+", *_skip(members["offset"].size - 2)]
        lines.append(Commented("the field's address", [*offset, "add r26, r16", "adc r27, r17"]))
    lines += [
        Commented("the next reading", (f"ld {each}, X+" for each in u)),
        Commented("less low", with_member("sub {}, r0", "sbc {}, r0")),
        Commented("more than the span?", [*with_member("cp r0, {}", "cpc r0, {}"), "brlo 1b"]),
    ]
    if scan.shifts:
        lines += _shifted(u, members["down"].size)
    for lane, total in enumerate(sums):
        lines += multiply_add(lane, total, limbs(scan.value_bits), False, weight_bytes)
        lines.append(Commented("the rest of it is only sign", _skip(scan.weight.size - weight_bytes)))
    return [
        *lines,
        Commented("until the rows run out", ["cpse r30, r24", "rjmp 2b", "cpse r31, r25", "rjmp 2b", "5:"]),
        Commented("store the sums", ["pop r27", "pop r26", *stores]),
        assembly.CLEAR_R1,
    ]


def _skip(size: int) -> list[str]:
    return [f"adiw r30, {size}"] * bool(size)


def _shifted(u: Sequence[str], size: int) -> Lines:
    """By the row's next member, which has this size."""
    return [
        Commented("the bits to drop", [f"{LOAD} r22, Z+", *_skip(size - 1), "rjmp 4f", "3:"]),
        assembly.halved(list(u), signed=False),
        Commented("so many times", ["4:", "dec r22", "brpl 3b"]),
    ]
