"""Thumb-1 instruction sequences for the primitives. Operands are named as in thumb1.j2."""

from mcugen.ir.integers import INT16, bits, cover, limbs
from mcugen.targets.arm import UNIFIED
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.primitives import ClampField, Interpolate

_SHIFT_BITS = 3  # of a zone's shift, since it has at most 128 segments
_SUMS = ("r5", "r6", "r7", "ip", "lr", "r8", "r10", "r11")  # not r9, which some platforms reserve

COUNT_OUTSIDE = [
    UNIFIED,
    Commented("a carry if x is out of range", ["cmp %[u], %[past]"]),
    Commented("count it", ["adcs %[count], %[zero]"]),
]


def clamp(primitive: ClampField, moved: bool) -> Lines:
    """Hold a reading within its range, with one spare register and no constant from memory.

    If `moved`, `held` is the reading less `start`.
    """
    lows, highs = [each.low for each in primitive.uses], [each.high for each in primitive.uses]
    # ldrh is quicker than ldrsh, and a reading that it takes for a large one fails the quick test.
    unsigned_load = primitive.field == INT16 and max(lows) >= 0
    below, within = ("blt", "ble") if primitive.field.signed else ("blo", "bls")
    return [
        UNIFIED,
        Commented("the quick test", ["cmp %[top], %[last]", "bls 3f"]),
        Commented("x itself", ["adds %[held], %[start]"] * moved + ["sxth %[held], %[held]"] * unsigned_load),
        Commented("below low?", [*_built("low", lows), "cmp %[held], %[spare]", f"{below} 1f"]),
        Commented("above high?", [*_built("high", highs), "cmp %[held], %[spare]", f"{within} 2f", "1:"]),
        Commented("take that end", ["movs %[held], %[spare]"]),
        Commented("out of range", ["movs %[spare], #0", "mov %[ok], %[spare]", "2:", *["3:"] * (not moved)]),
        Commented("from start again", ["subs %[held], %[start]", "3:"] * moved),
    ]


def _built(operand: str, numbers: list[int]) -> list[str]:
    """Put the operand, which may be any of these numbers, in `spare`, a byte at a time."""
    size, extend = limbs(bits(*cover(numbers))), []
    if min(numbers) < 0 and size <= 2:
        extend = [f"{'sxtb' if size == 1 else 'sxth'} %[spare], %[spare]"]
    elif min(numbers) < 0:
        size = 4
    first, *rest = (f"#((%c[{operand}] >> {8 * k}) & 255)" for k in reversed(range(size)))
    steps = [step for byte in rest for step in ("lsls %[spare], %[spare], #8", f"adds %[spare], {byte}")]
    return [f"movs %[spare], {first}", *steps, *extend]


def stretch(width: int) -> Lines:
    """A shift by a register heeds only its low byte, so the word needs no masking."""
    if width <= 16 - _SHIFT_BITS:
        offset = [f"asrs %[zone], %[zone], #{16 - width}"]
    else:
        offset = ["asrs %[zone], %[zone], #16", f"lsls %[zone], %[zone], #{width}"]
    load = [
        f"lsrs %[zone], %[place], #{width}",
        "lsls %[zone], %[zone], #2",
        "ldr %[zone], [%[table], %[zone]]",
    ]
    return [
        UNIFIED,
        Commented("the zone's two entries, as one word", load),
        Commented("shift by the first", ["lsls %[place], %[zone]"]),
        Commented("add the second, in segments", [*offset, "adds %[place], %[zone]"]),
    ]


def interpolate(line: Interpolate) -> Lines:
    """`y` starts as the table's address. Only as many of its bits as an entry has come out right."""
    if line.paired:
        word = ["lsls %[i], %[i], #2", "ldr %[i], [%[y], %[i]]"]
        load = [
            Commented("the start and the rise, as one word", word),
            Commented("the rise", ["asrs %[y], %[i], #16"]),
        ]
    else:
        size, ldr = line.type.size, "ldrh" if line.type.bits == 16 else "ldr"
        load = [
            Commented("the entry's address", [f"lsls %[i], %[i], #{size // 2}", "adds %[i], %[y]"]),
            Commented("the line's two ends", [f"{ldr} %[y], [%[i], #{size}]", f"{ldr} %[i], [%[i]]"]),
            Commented("the rise", ["subs %[y], %[y], %[i]", *["sxth %[y], %[y]"] * (line.type == INT16)]),
        ]
    total = ["muls %[y], %[t], %[y]", f"asrs %[y], %[y], #{line.fraction}", "adds %[y], %[i]"]
    return [UNIFIED, *load, Commented("its part up to t, plus the start", total)]


def wide_product(a_signed: bool, b_signed: bool, subtract: bool) -> Lines:
    """Adds a * b to the sum in `high` and `low`, as four products of halves. `t` and `u` are spare."""
    add, carry = ("subs", "sbcs") if subtract else ("adds", "adcs")
    top_of_a, top_of_b = ("asrs" if signed else "lsrs" for signed in (a_signed, b_signed))

    def halfway_up(product: str, top: str) -> list[str]:
        parts = [f"{top} %[b], {product}, #16", f"lsls {product}, {product}, #16"]
        return [*parts, f"{add} %[low], {product}", f"{carry} %[high], %[b]"]

    tops = [f"{top_of_a} %[t], %[a], #16", f"{top_of_b} %[u], %[b], #16"]
    return [
        UNIFIED,
        Commented("the two upper halves", [*tops, "muls %[t], %[u]", f"{add} %[high], %[t]"]),
        Commented("u: a's lower half times b's upper", ["uxth %[t], %[a]", "muls %[u], %[t]"]),
        Commented("t: the two lower halves", ["uxth %[b], %[b]", "muls %[t], %[b]"]),
        Commented("a: a's upper half times b's lower", [f"{top_of_a} %[a], %[a], #16", "muls %[a], %[b]"]),
        Commented("u, in units of 2^16", halfway_up("%[u]", top_of_b)),
        Commented("a, likewise", halfway_up("%[a]", top_of_a)),
        Commented("t", ["movs %[b], #0", f"{add} %[low], %[t]", f"{carry} %[high], %[b]"]),
    ]


def tile(height: int) -> Lines:
    """r0 points at the sums, r1 at the weights and r2 past the values. r3 counts up to zero.

    Older compilers do not save the high registers at -Os, and r7 may be the frame pointer, so this does.
    """
    sums = _SUMS[:height]
    high, saved = sums[3:], list(zip(("r4", "r5", "r6"), _SUMS[5:], strict=True)) * (height > 5)
    kept = "r4-r7" if saved else "r7"
    stores = ["pop {r0, r2}", f"stmia r0!, {{{', '.join(sums[:3])}}}"]
    stores += [f"mov r{k}, {register}" for k, register in enumerate(high, 1)]
    stores += [f"stmia r0!, {{{', '.join(f'r{k + 1}' for k in range(len(high)))}}}"] * bool(high)
    return [
        UNIFIED,
        Commented("save registers", [*(f"mov {a}, {b}" for a, b in saved), f"push {{r0, r2, {kept}}}"]),
        Commented(
            "the sums start from zero", ["movs r5, #0", *(f"mov {r}, r5" for r in sums[1:]), "b 2f", "1:"]
        ),
        Commented("skip the weights of a zero", [f"adds r1, #{2 * height}", "adds r3, #2", "beq 3f", "2:"]),
        Commented("the next value", ["ldrsh r0, [r2, r3]", "cmp r0, #0", "beq 1b"]),
        *(_pair(sums, k) for k in range(0, height, 2)),
        Commented("until the values run out", ["ldr r2, [sp, #4]", "adds r3, #2", "bne 2b", "3:"]),
        Commented("store the sums", stores),
        Commented("restore registers", [f"pop {{{kept}}}", *(f"mov {b}, {a}" for a, b in saved)]),
    ]


def _pair(sums: tuple[str, ...], k: int) -> Commented:
    products = ["ldmia r1!, {r4}", "sxth r2, r4", "asrs r4, #16", "muls r2, r0", "muls r4, r0"]
    adding = [f"add {sums[k]}, r2", f"add {sums[k + 1]}, r4"]
    return Commented(f"one word has the weights for sums {k} and {k + 1}", products + adding)
