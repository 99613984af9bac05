"""Sums and fields of over 32 bits, which an AVR holds in halves, on the simulated chip."""

import itertools

import numpy as np
import pytest
from consumer import BUILDS, require_bits_on_chip

import mcugen


def corners(header):
    return np.array(list(itertools.product(*((*each.counts, 300) for each in header.design.inputs))))


@pytest.mark.parametrize("step", ["1e-9", pytest.param("1e-14", marks=pytest.mark.thorough)])
def test_a_field_of_64_bits_is_written_in_halves_on_avr(linear, step, tmp_path, need_chips):
    need_chips("uno")
    header = mcugen.export(linear, name="m", integer_only=True, mcu="uno", tolerance=0.05, output=step)
    x = corners(header)
    answers, _ = header.design.program.predict(x)
    assert "m_store_int64(&y->" in header.text and answers.min() < 0 < answers.max()
    for flags in BUILDS:
        require_bits_on_chip(header, "uno", flags, x, tmp_path)


def test_a_long_sum_is_a_struct_on_avr(linear, tmp_path, need_chips):
    need_chips(["uno", "cortex-m0"])
    header = mcugen.export(linear, name="m", integer_only=True, mcu="uno", tolerance=1e-8)
    assert "m_uint48_t sum1 =" in header.text
    for flags in BUILDS:
        require_bits_on_chip(header, "uno", flags, corners(header), tmp_path)
    for other in ("attiny85", "cortex-m0"):  # which take the plain uint64_t
        require_bits_on_chip(header, other, "-Os", corners(header), tmp_path)
