"""AVR instruction sequences for the primitives. Operands are named as in avr.j2.

avr-gcc calls a routine for every product wider than 8 bits and loops over most shifts. These sequences
work byte by byte, and touch only the bytes that the checker has shown to matter.
"""

from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.value import Value

MOST_ADDED = 2  # the largest byte of a constant for which adding beats multiplying
CLEAR_R1 = Commented("the compiler counts on r1 being zero", ["clr r1"])


def byte(operand: str, position: int) -> str:
    """A 64-bit value is passed as two halves: avr-gcc can garble it while it moves all eight registers."""
    return f"%{'ABCD'[position % 4]}[{operand}{'_high' if position >= 4 else ''}]"


def _literal(operand: str, position: int) -> str:
    return f"{('lo8', 'hi8', 'hlo8', 'hhi8')[position]}(%[{operand}])"


def partials(a: int, b: int, total: int, left_shift: int, truncation: int) -> list[tuple[int, int, int]]:
    """The partial products that reach an accumulator, as (byte of a, byte of b, place). All in bytes."""
    every = (
        (i, j, i + j + left_shift - truncation)
        for i in range(a)
        for j in range(b)
        if i >= truncation or j >= truncation
    )
    return [(i, j, position) for i, j, position in every if position < total]


def signed_instructions(total: int, a: Value, b: Value) -> bool:
    """Whether to use muls and mulsu. They take only r16 to r23, which wide values leave no room in."""
    return (a.signed or b.signed) and total <= 4 and a.bits <= 16 and (b.bits <= 16 or b.literal)


def multiply_add(total: int, a: Value, b: Value, subtract: bool, left_shift: int, truncation: int) -> Lines:
    """sum += a * b. Sizes are in bytes. `sign` and `part` are spare registers."""
    native = signed_instructions(total, a, b)
    products = partials(a.bytes, b.bytes, total, left_shift, truncation)
    small = _small_bytes(b, products, total, native and a.signed)
    lines: Lines = []
    loaded = None
    for j, times in small.items():
        addends = {position: byte("a", i) for i, k, position in products if k == j}
        bytes_of_sum = range(min(addends), total)
        chain = _chain({k: addends.get(k, "r1") for k in bytes_of_sum}, subtract)
        lines += [Commented(f"a, since byte {j} of b is {times}", chain)] * times
    products = [each for each in products if each[1] not in small]
    for i, j, position in sorted(products, key=lambda each: (-each[1], -each[0])):
        load, y = _byte_of_b(b, j)
        signs = native and a.signed and i == a.bytes - 1, native and b.signed and j == b.bytes - 1
        product = _partial_product(byte("a", i), y, signs, position, total, subtract)
        lines.append(Commented(f"byte {i} of a times byte {j} of b", load * (j != loaded) + product))
        loaded = j
    if products and "clr r1" not in lines[-1]:
        lines.append(CLEAR_R1)
    return lines if native else lines + sign_corrections(total, a, b, subtract, left_shift - truncation)


def _chain(addends: dict[int, str], subtract: bool, carrying: bool = False) -> list[str]:
    """Adds a register to each of these bytes of the sum, from the lowest, with the carry between them."""
    add, carry = ("sub", "sbc") if subtract else ("add", "adc")
    return [
        f"{carry if n or carrying else add} {byte('sum', k)}, {each}"
        for n, (k, each) in enumerate(addends.items())
    ]


def _partial_product(
    x: str, y: str, signs: tuple[bool, bool], position: int, total: int, subtract: bool
) -> list[str]:
    """Multiplies two bytes, and adds the product to the sum from the byte at `position` up."""
    instruction, signed = ("mul", "mulsu", "muls")[sum(signs)], any(signs)
    line = [f"{instruction} {y}, {x}" if signs[1] else f"{instruction} {x}, {y}"]
    upper = range(position + 2, total)
    if upper and signed:  # a signed multiplication leaves the product's sign in the carry
        line.append("sbc %[sign], %[sign]")
    line += _chain({k: half for k, half in enumerate(("r0", "r1"), position) if 0 <= k < total}, subtract)
    if upper and not signed:
        line.append("clr r1")  # keeps the carry
    return line + _chain(dict.fromkeys(upper, "%[sign]" if signed else "r1"), subtract, carrying=True)


def _small_bytes(b: Value, products: list[tuple[int, int, int]], total: int, signed: bool) -> dict[int, int]:
    """The bytes of a constant that are quicker to add than to multiply by, with their values."""
    small = {}
    for j in range(b.bytes if b.literal else 0):
        value, positions = b.range[0] >> 8 * j & 0xFF, [position for _, k, position in products if k == j]
        needs_extending = signed and value and max(positions, default=0) < total - 1
        if positions and min(positions) >= 0 and value <= MOST_ADDED and not needs_extending:
            small[j] = value
    return small


def cycles(lines: Lines) -> int:
    """Of code that has no loop, where no jump is taken."""
    steps = [step for line in lines for step in line if not step.endswith(":")]
    return len(steps) + sum(step.startswith("mul") for step in steps)


def _byte_of_b(b: Value, position: int) -> tuple[list[str], str]:
    """What loads it, and the register that then holds it."""
    return (
        ([f"ldi %[part], {_literal('b', position)}"], "%[part]") if b.literal else ([], byte("b", position))
    )


def sign_corrections(total: int, a: Value, b: Value, subtract: bool, left_shift: int) -> Lines:
    """mul read a negative factor as 256^size too much, so the other factor is taken off at that place."""
    undo, borrow = ("add", "adc") if subtract else ("sub", "sbc")

    def correction(operand: str, size: int, other: list[tuple[list[str], str]], extend: list[str]) -> Lines:
        steps = [f"sbrs {byte(operand, size - 1)}, 7", "rjmp 1f", *extend]
        positions = range(size + left_shift, total)
        for k, position in enumerate(positions):
            load, register = other[k] if k < len(other) else ([], "r0" if extend else "r1")
            steps += [*load, f"{borrow if k else undo} {byte('sum', position)}, {register}"]
        comment = f"if {operand} is negative, take back what its sign added"
        return [Commented(comment, [*steps, "1:"])] if positions else []

    lines = correction("a", a.bytes, [_byte_of_b(b, j) for j in range(b.bytes)], []) if a.signed else []
    if b.signed:
        sign_of_a = [f"mov r0, {byte('a', a.bytes - 1)}", "lsl r0", "sbc r0, r0"] if a.signed else []
        lines += correction("b", b.bytes, [([], byte("a", i)) for i in range(a.bytes)], sign_of_a)
    return lines


def shift_in_place(size: int, signed: bool, amount: int) -> Lines:
    """v >>= amount, a bit at a time."""
    registers = [byte("v", k) for k in range(size)]
    if amount < 0:
        return [doubled(registers)] * -amount
    return [halved(registers, signed)] * amount


def doubled(registers: list[str], name: str = "") -> Commented:
    """The registers hold one number, from its lowest byte."""
    steps = (f"{'rol' if k else 'lsl'} {register}" for k, register in enumerate(registers))
    return Commented(f"{name} one bit left".strip(), steps)


def halved(registers: list[str], signed: bool) -> Commented:
    top, *rest = reversed(registers)
    return Commented("one bit right", [f"{'asr' if signed else 'lsr'} {top}", *(f"ror {r}" for r in rest)])


def shift(source: int, signed: bool, amount: int, result: int, stored: int) -> Lines:
    """The result gets so many bytes of v >> amount, extended to `stored`. v has `source` valid bytes."""
    skip, odd = divmod(amount, 8)
    leftwards = odd > 4 or (skip < 0 and odd == 4)

    def copy(to: str, position: int) -> list[str]:
        if position < 0 or (position >= source and not signed):
            return [f"clr {to}"]
        extend = [f"lsl {to}", f"sbc {to}, {to}"] if position >= source else []
        return [f"mov {to}, {byte('v', min(position, source - 1))}", *extend]

    registers = [byte("result", k) for k in range(result)]
    start = skip + leftwards
    if leftwards and skip >= 0:
        registers, start = ["r0", *registers], skip
    elif odd and not leftwards and skip + result < source:
        registers.append("r0")
    copies = (step for k, register in enumerate(registers) for step in copy(register, start + k))
    lines: Lines = [Commented("whole bytes just move", copies)]
    if leftwards:
        lines += [doubled(registers[max(-start, 0) :] or registers)] * (8 - odd)
    else:
        lines += [halved(registers, signed)] * odd
    for k in range(result, stored):
        to = byte("result", k)
        sign = [f"mov {to}, {byte('result', result - 1)}", f"lsl {to}", f"sbc {to}, {to}"]
        fill = (
            [f"clr {to}"] if not signed else sign if k == result else [f"mov {to}, {byte('result', k - 1)}"]
        )
        lines.append(Commented(f"extend to byte {k}", fill))
    return lines


def clamp(size: int, result: int, top: int | None) -> Lines:
    """u goes from x to clamp(x) - start, and ok is cleared if x is out of range.

    The straight path subtracts `start`, which needs no work below the byte `top` if it is `whole`, and finds
    u's bytes from that one up to be below `count`. Without a `top` or a count there is no such path.

    Otherwise, subtracting `past`, which makes it x - (high + 1), and then `back`, which is -(span + 1),
    borrows just when x is out of range. Then x - low is below `over` if x is too high, and that borrow
    becomes a mask for the span. Where the result is narrower than x, the upper half of x is `upper`.
    """
    halves = size == 4 and result < 4
    registers = [byte("upper", k - 2) if halves and k >= 2 else byte("u", k) for k in range(size)]

    def subtract(operand: str, first: int = 0, stop: int = size) -> list[str]:
        return [
            f"{'sbci' if k > first else 'subi'} {registers[k]}, {_literal(operand, k)}"
            for k in range(first, stop)
        ]

    def only_if(operand: str, steps: list[str]) -> list[str]:
        return [f".if %[{operand}]", *steps, ".endif"]

    kept = registers[:result]
    masks = (f"andi {register}, {_literal('span', k)}" for k, register in enumerate(kept))
    exact: Lines = [
        Commented("x - (high + 1)", subtract("past")),
        Commented("x - low, with a borrow if x is out of range", [*subtract("back"), "brcc 1f"]),
        Commented("a borrow if x is too high", only_if("over", subtract("over"))),
        Commented("span if so, or else 0", [*(f"sbc {register}, {register}" for register in kept), *masks]),
        Commented("out of range", ["clr %[ok]", "1:"]),
    ]
    if top is None:
        return exact
    test = [f"cpi {registers[top]}, %[count]", *(f"cpc {register}, r1" for register in registers[top + 1 :])]
    return [
        Commented("where a quick test pays:", [".if %[count]"]),
        Commented("x - start", only_if("whole", [*subtract("start", top), ".else", *subtract("start")])),
        Commented("the quick test", [*test, "brlo 2f", ".endif"]),
        *exact,
        Commented("from start again", [*only_if("moved", subtract("moved", 0, result)), "2:"]),
    ]


def count_outside(size: int) -> Lines:
    """u starts as x. `past` is the number of readings in range."""

    def subtract(operand: str) -> list[str]:
        return [f"{'sbci' if k else 'subi'} {byte('u', k)}, {_literal(operand, k)}" for k in range(size)]

    return [
        Commented("x - low", [".if %[low]", *subtract("low"), ".endif"]),
        Commented("a borrow if x is in range", subtract("past")),
        Commented("add one, less that borrow", ["sbci %[count], 255"]),
    ]


def load(size: int) -> Lines:
    """The value gets the bytes of flash at Z, which moves past them."""
    return [Commented("from flash, a byte at a time", (f"lpm {byte('value', k)}, Z+" for k in range(size)))]
