"""Every layout of a lookup table, in assembly and in portable C, against NumPy on the simulated chip."""

import itertools
import random

import numpy as np
import pytest

from mcugen.emit.lookup import lookup
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import cover
from mcugen.ir.operations import LookupTable
from mcugen.support import templating
from mcugen.targets import chips
from mcugen.verification import firmware

ENTRIES = [(-(2**15), 2**15 - 1), (0, 2**16 - 1), (-(2**31), 2**31 - 1)]
SOURCE = """
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define P_FUNCTION static inline
{% import "parts.j2" as parts with context %}
{% with declaring = true %}{% include "primitives.j2" %}{% endwith %}
{{ parts.tables(tables) }}
{{ parts.functions(functions) }}
{% with declaring = false %}{% include "primitives.j2" %}{% endwith %}
"""


def lines(rng, width, fraction, entries, zones, even):
    """Its first and last ends are the least and the greatest entry, and its rises reach their limits."""
    shifts = [0, *(0 if even else rng.randint(1, min(width, 3)) for _ in range(zones - 1))]
    widths = [width - shift for shift in shifts for _ in range(1 << shift)]
    steepest = min((entries[1] - entries[0]) // 2, 2**31 - 1 >> fraction)
    ends = [rng.choice(entries)]
    for _ in widths:
        rise = rng.choice([steepest, -steepest, rng.randint(-steepest, steepest)])
        ends.append(min(max(ends[-1] + rise, entries[0]), entries[1]))
    *knots, last = itertools.accumulate((1 << each for each in widths), initial=0)
    rows = tuple((start, end - start) for start, end in itertools.pairwise(ends))
    return LookupTable(0, last - 1, tuple(knots), tuple(widths), rows, fraction, 0)


def tables():
    rng = random.Random(0)
    shapes = [(1, 1), (5, 8), (8, 8), (11, 8), (13, 13), (14, 14), (16, 16), (24, 12)]
    for (width, fraction), entries, even in itertools.product(shapes, ENTRIES, (True, False)):
        yield lines(rng, width, fraction, entries, 5, even)
    for even, zones in ((True, 200), (False, 40)):  # too long for pairs
        yield lines(rng, 7, 7, ENTRIES[0], zones, even)


@pytest.mark.parametrize(
    ("chip", "flags"),
    [
        ("cortex-m0", "-Os"),
        ("cortex-m3", "-Os"),
        *(
            pytest.param(chip, flags, marks=pytest.mark.thorough)
            for chip in ("cortex-m0", "cortex-m3")
            for flags in ("-O0", "-Og", "-O2", "-O2 -flto", "-xc++ -fno-exceptions", "-DP_PORTABLE")
        ),
        pytest.param("rv32ec", "-Os", marks=pytest.mark.thorough),
        *(pytest.param("mega", flags, marks=pytest.mark.thorough) for flags in ("-Os", "-O0", "-O2 -flto")),
    ],
)
def test_a_line_has_the_same_bits_in_every_layout(chip, flags, tmp_path, need_chips):
    need_chips([chip, "cortex-m0"])
    c, rng = Primitives("p", [chips.find(chip).target]), random.Random(1)
    functions, rows, expected = [], [], []
    for k, table in enumerate(tables()):
        horner = cover(table.ends), cover(rise for _, rise in table.coefficients)
        functions.append(lookup(f"curve{k}", table, horner, c, for_speed=True))
        edges = [*table.knots[:9], table.knots[-1], table.last + 1]
        places = [
            *edges[:-1],
            *(edge - 1 for edge in edges[1:]),
            *(rng.randint(0, table.last) for _ in range(9)),
        ]
        rows += [(k, place) for place in places]
        expected += table.at(np.array(places)).tolist()
    kinds = {(each["kind"], each.get("paired")) for each in c.helpers.values()}
    assert ("low_half" if chip == "mega" else "stretch", None) in kinds
    assert (("interpolate", True) in kinds) == (chip == "cortex-m0")

    context = {"name": "p", "NAME": "P", "too_far": False, "tables": c.tables, "functions": functions}
    cases = "".join(f"case {k}: mcugen_y = {f.name}(mcugen_x[1]); break;" for k, f in enumerate(functions))
    call = firmware.CallCode(
        templating._environment().from_string(SOURCE).render(**context, **c.context()),
        "uint32_t mcugen_x[2]",
        "int32_t mcugen_y",
        f"switch (mcugen_x[0]) {{ {cases} }}",
        flags.split(),
    )
    for runs_on in {chip, "cortex-m0"}:  # where an unsigned is wider than an AVR's
        answers = firmware.run(chips.find(runs_on), call, np.array(rows, "<u4").tobytes(), tmp_path)
        assert np.frombuffer(answers, "<i4").tolist() == expected
