"""Each tuned primitive, and its portable twin, against Python's integers on the simulated chip."""

import itertools
import random

import numpy as np
import pytest

from mcugen.emit import halves
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import FIELD_TYPES, cover, within
from mcugen.support import ctext
from mcugen.support.templating import render
from mcugen.targets import chips
from mcugen.targets.primitives import ClampField, ClampUse
from mcugen.targets.value import Value, constant
from mcugen.verification import firmware


def span(bits, signed):
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)


def variable(k, reach):
    value = Value("", reach)
    return Value(f"({value.type})mcugen_x.v[{k}]", reach, value.type)


def products(c):
    shapes = [(0, 0), (8, 0), (0, 8), (0, 16), (-8, 0)]
    factors = [span(bits, signed) for bits in (8, 16, 24, 32) for signed in (False, True)]
    every = list(
        itertools.product(
            factors,
            [*factors, (201, 201), (40961, 40961), (9000001, 9000001), (0x02_0001, 0x02_0001), (506, 506)],
            shapes,
            (False, True),
        )
    )
    for left, right, (left_shift, truncation), subtract in random.Random(0).sample(every, 260):
        a, b = variable(0, left), constant(right[0]) if right[0] == right[1] else variable(1, right)
        if (
            (left_shift < 0 and right != (0, 255))
            or (truncation and a.bits <= truncation)
            or a.bits + b.bits + left_shift > 62
        ):
            continue

        def exact(x, y, left_shift=left_shift, truncation=truncation, sign=-1 if subtract else 1):
            product = x * (y >> truncation) + (x >> truncation) * (y % (1 << truncation))
            return 77 + sign * (product << left_shift if left_shift >= 0 else product >> -left_shift)

        reach = cover(
            [
                0,
                *(
                    exact(x, y) + slack
                    for x in left
                    for y in right
                    for slack in (-(1 << truncation), 1 << truncation)
                ),
            ]
        )
        in_halves = halves.begin(c, "sum", reach, 77, [(a, b, truncation)]) if subtract else None
        declaration, total = in_halves or c.begin("sum", reach, constant(77))
        step = c.multiply_add(total, a, b, subtract, left_shift, truncation)
        code = f"{declaration.type} sum = {declaration.value}; sum {step.operator} {step.value};"
        yield code, c.narrow(total).code, (left, right), exact


def shifts(c):
    for bits, signed, amount in itertools.product(
        (8, 13, 16, 24, 32, 40), (False, True), (-21, -11, -8, -7, -4, -3, 1, 2, 4, 5, 8, 14, 16, 21)
    ):
        if amount < bits:
            reach = span(bits, signed)
            yield (
                "",
                c.shift(variable(0, reach), amount).code,
                (reach, (0, 0)),
                lambda x, _, s=amount: x >> s if s > 0 else x << -s,
            )


def clamps(c):
    for c_type in FIELD_TYPES[:4]:
        least, most = c_type.range
        middle = (least + most) // 2
        ranges = [(least, least + 99), (most - 9000, most), (least + 1, most - 1), (least, most)]
        ranges += [(middle - 300, middle + 7001), (1, 200), (0, 4095), (5750, 14450), (30_001, 30_600)]
        ranges += [(-9001, -20), (-701, 3), (-128_000, 3_278_000), (98_279, 104_340)]
        for low, high in (each for each in ranges if within(each, c_type.range)):
            for origin in {low, c.targets[0].origin(low, high)}:
                use = ClampUse(low, high, origin if within((origin, origin), c_type.range) else low)
                yield clamp(c, ClampField(c_type, (use,), for_speed=True, crowded=c_type.signed))


def clamp(c, primitive):
    """It is tried on both sides of each end, and of each place where a quick test might end."""
    c_type, ((low, high, _),) = primitive.field, primitive.uses
    ends = ", ".join(ctext.integer(end) + c_type.suffix for end in (low, high))
    held = c.clamp("field", primitive, ends, "&ok")
    code = f"bool ok = true; const {c_type} field = ({c_type})mcugen_x.v[0];"
    code += f"const int64_t held = {held.code};"
    steps = [1 << bits for bits in range(0, (high - low).bit_length(), 2)]
    rounded = {
        base + (end - base) // step * step + up * step
        for step in steps
        for end in (low, high)
        for base in (0, low)
        for up in (0, 1)
    }
    edges = {x for each in rounded for x in (each - 1, each, each + 65536) if within((x, x), c_type.range)}
    return (
        code,
        "2 * held + ok",
        ((*c_type.range, *sorted(edges)), (0, 0)),
        lambda x, _: 2 * (min(max(x, low), high) - low) + (low <= x <= high),
    )


@pytest.mark.parametrize("flags", ["-Os", "-Og", "-O1", "-O3 -flto", "-O2 -DP_PORTABLE"])
@pytest.mark.parametrize(
    ("chip", "family"),
    [
        ("mega", products),
        ("mega", shifts),
        ("mega", clamps),
        ("attiny85", products),
        ("rv32ec", products),
        ("cortex-m3", clamps),
        ("cortex-m0", clamps),
        ("cortex-m0", products),
    ],
)
def test_primitives_match_exact_arithmetic(chip, family, flags, tmp_path, need_chips):
    need_chips(chip)
    # An ATtiny's code also runs on a Mega, which has the flash for all of it.
    runs_on = chips.find("mega" if chip == "attiny85" else chip)
    c, rng = Primitives("p", [chips.find(chip).target]), random.Random(1)
    cases = list(family(c))
    rows, expected = [], []
    for number, (*_, (left, right), exact) in enumerate(cases):
        near = [[*ends, *(rng.randint(*ends[:2]) for _ in range(3))] for ends in (left, right)]
        for x, y in dict.fromkeys(itertools.product(*near)):
            rows.append((x, y, number))
            expected.append(exact(x, y))
    helpers = "".join(
        render("primitives.j2", name="p", NAME="P", too_far=False, declaring=declaring, **c.context())
        for declaring in (True, False)
    )
    functions = "".join(
        f"static __attribute__((noinline)) int64_t f{k}(void) {{ {code} return (int64_t)({result}); }}\n"
        for k, (code, result, *_) in enumerate(cases)
    )
    switch = "".join(f"case {k}: mcugen_y = f{k}(); break;" for k in range(len(cases)))
    preamble = f"#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n{helpers}"
    declared = f"struct {{ int64_t v[3]; }} mcugen_x;\n{functions}int64_t mcugen_y"
    call = firmware.CallCode(
        preamble, declared, "", f"switch ((int)mcugen_x.v[2]) {{ {switch} }}", flags.split()
    )
    measured = firmware.measure(runs_on, call, np.array(rows, dtype="<i8").tobytes(), tmp_path)
    got = np.frombuffer(measured.outputs, "<i8").tolist()
    assert [(cases[row[2]][:2], row) for row, a, b in zip(rows, got, expected, strict=True) if a != b][
        :3
    ] == []
