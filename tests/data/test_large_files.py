"""Files of many chunks, whose middle takes the quick paths, and files of any content."""

import contextlib
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mcugen import McugenError
from mcugen.data import delimited, page, pairs, read_table, store

SIMULATED = np.random.default_rng(0).normal(size=(1500, 3)) * [1, 1e3, 1e-9]
LINES = [",".join(map(repr, row)) for row in SIMULATED.tolist()]
reusing_files = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(page, "CHUNK_CHARACTERS", 3000)


def file_of(lines, header="a,b,c"):
    return "\n".join([header, *lines]) + "\n"


FORMS = {
    "clean": file_of(LINES),
    "decimal commas": file_of(LINES).replace(",", ";").replace(".", ","),
    "spaces": file_of(LINES).replace(",", "   "),
    "utf-16": file_of(LINES).encode("utf-16"),
    "time stamps": file_of((f"10:{i // 60}:{i % 60:02},{x}" for i, x in enumerate(LINES, 600)), "t,a,b,c"),
    "quotes": file_of((f'"x",{line}' for line in LINES), "note,a,b,c"),
    "quoted line ends": file_of((f'"x\ny, z",{line}' for line in LINES), "note,a,b,c"),
    "pairs": file_of(("a:{} b:{} c:{}".format(*line.split(",")) for line in LINES), ""),
    **{
        f"with {extra!r}": file_of([*LINES[:700], extra, *LINES[700:]])
        for extra in ["a,b,c", ",,", "", "# 1,2,3", "//1,2,3", "Sensor timeout"]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_path_gives_the_same_bits(read, small_chunks, form):
    assert np.array_equal(read(FORMS[form]).numbers(["a", "b", "c"]), SIMULATED)


def test_a_stray_cell_far_down(read, small_chunks):
    table = read(file_of([*LINES[:300], "", *LINES[300:700], "1,,1O.5", *LINES[700:]]))
    assert np.isnan(table.numbers(["b"])).nonzero()[0].tolist() == [700]
    assert table.where(1000).endswith("line 1003")
    with pytest.raises(McugenError, match="line 703, column 'c'"):
        table.numbers(["c"])


@pytest.mark.parametrize(
    "printed",
    ["a:{},b:{}\n", "10:00:01 a = {} V\tb = {}\n", "a:{}\nb:{}\n", "\n  s1: {}\ns2: {} %\n", "x:{} x:{} \n"],
)
def test_pairs_read_alike_at_once_and_line_by_line(read, small_chunks, monkeypatch, printed):
    rounds = [printed.format(i / 4, -i) for i in range(3000)]
    rounds[700] = "Sensor timeout\n"
    rounds[1400] = printed.format("nan", 1)
    rounds[2100] = rounds[2100][:-8] + "\n"
    tables = [read("".join(rounds))]
    monkeypatch.setattr(pairs, "round_pattern", lambda *_: None)
    tables.append(read("".join(rounds)))
    quick, close = ((each.notes, list(map(each.where, range(each.rows)))) for each in tables)
    assert quick == close
    quick, close = (each.numbers(each.names[-2:]) for each in tables)
    assert np.array_equal(quick, close, equal_nan=True)
    assert quick[1000].tolist() == [1001 / 4, -1001]


@pytest.mark.parametrize("line", [",2,3", "1,,", "nan,2,nan", "1,2,NA", "1,-nan,3", '1,"",3'])
def test_gaps_far_down(read, small_chunks, line):
    table = read(file_of([*LINES[:700], line, *LINES[700:]]))
    gap = [float(cell) if cell.isdigit() else np.nan for cell in line.split(",")]
    assert np.array_equal(table.numbers(table.names), np.insert(SIMULATED, 700, gap, 0), equal_nan=True)


@pytest.mark.parametrize(
    "cell", ["+1.5", ".5", "5.", "007", " 2 ", "9007199254740993", "1" * 30, "5e-324", "0.1" + "0" * 30 + "1"]
)
def test_spellings_far_down(read, small_chunks, cell):
    assert read(file_of([*LINES[:700], f"1,{cell},3", *LINES[700:]])).numbers(["b"])[700, 0] == float(cell)


@pytest.mark.parametrize("cell", ["true", "[1]", "1nan", "nanny", "1_2"])
def test_what_only_resembles_a_number_is_refused(read, small_chunks, cell):
    with pytest.raises(McugenError, match="line 702, column 'b'"):
        read(file_of([*LINES[:700], f"1,{cell},3", *LINES[700:]])).numbers(["b"])


ODD_CELLS = [
    "",
    "NA",
    "ERR",
    "inf",
    " 2",
    "1e3",
    '"7"',
    '"a, b"',
    ' "a"',
    '5"',
    "#3",
    "1,5",
    "a",
    "note",
    "é",
]


@pytest.mark.parametrize("seed", range(40))
def test_rows_read_alike_at_once_and_line_by_line(read, small_chunks, monkeypatch, seed):
    random, separator = np.random.default_rng(seed), ",;\t"[seed % 3]
    header, states = ["a", "note", "b"], ["ok", "low battery", ""]
    rows = [[f"{i / 8:.2f}", random.choice(states), str(-i)] for i in range(1200)]
    rows[300][random.integers(3)], rows[600][random.integers(3)] = random.choice(ODD_CELLS, 2)
    rows[900] = [header, ["# 1", "ok", "2"], ["", "ok", ""], ["Sensor timeout"], ["1", "ok"]][seed % 5]
    text = file_of(map((separator + " " * (seed % 4 == 0)).join, rows), separator.join(header))

    def outcome():
        try:
            table = read(text)
            found = table.notes, table.left_out, table.labels("note"), table.where(table.rows - 400)
            return *found, table.numbers(["a", "b"]).astype(str).tolist()
        except McugenError as error:
            return str(error)

    at_once = outcome()
    monkeypatch.setattr(delimited, "_add_at_once", lambda *_: False)
    assert at_once == outcome()


@pytest.mark.parametrize("row", ["{0}1,ok,2", "1,o{0}k,2", "1,ok,2{0}", "{0}"])
def test_stray_bytes_of_a_serial_log_read_alike_at_once_and_line_by_line(
    read, small_chunks, monkeypatch, row
):
    """A power cut leaves NULs on an SD card, and the parser's library would abort on one."""
    lines = [f"{i / 8},ok,{-i}" for i in range(900)]

    def outcome(stray):
        try:
            table = read(file_of([*lines[:500], row.format(stray), *lines[500:]], "a,note,b"))
            return table.notes, table.numbers(["a", "b"]).astype(str).tolist()
        except McugenError as error:
            return str(error)

    strays = ["\0" * 512, *map(chr, range(32)), "\x7f", "\x85", "\ufeff", "\ufffd"]
    at_once = list(map(outcome, strays))
    monkeypatch.setattr(delimited, "_add_at_once", lambda *_: False)
    assert at_once == list(map(outcome, strays))


def test_short_and_long_lines_do_not_cancel(read, small_chunks):
    with pytest.raises(McugenError, match="line 703 has 4 values"):
        read(file_of([*LINES[:700], "1,2", "3,4,5,6", *LINES[700:]]))


def test_thousands_far_down(read, small_chunks):
    lines = ["0,5;750"] * 1000 + ["1;2.041"] * 1000 + ["0,5;750"] * 1000
    assert set(read(file_of(lines, "a;b")).numbers(["b"]).flat) == {750, 2041}


def test_memory_stays_flat(save, monkeypatch):
    monkeypatch.setattr(store, "_BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(page, "CHUNK_CHARACTERS", 1 << 15)
    peaks = []
    for copies in (60, 180):
        path = save(file_of(LINES * copies))
        tracemalloc.start()
        table = read_table(path)
        rows = sum(len(block.values) for block in table.blocks(["a", "b", "c"] * 4))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert rows == table.rows == copies * len(LINES)
    assert peaks[1] < 1.1 * peaks[0]


PIECES = [
    *'\n\n\n,,,;\t "#:=|.-%\r\0é',
    "1",
    "2.5",
    "1,234",
    "1e999",
    "a",
    "b:",
    "NA",
    "Total",
    "1:02:03.456 -> ",
]


@reusing_files
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.binary(max_size=60))
def test_any_file_gives_a_table_or_a_message(read, content):
    with contextlib.suppress(McugenError):
        table = read(content)
        assert len(set(table.names)) == len(table.names) > 0
        assert table.where(table.rows - 1)
        for name in table.names:
            assert len(table.labels(name)) == table.rows
        usable = [name for name in table.names if name not in table.left_out]
        assert not np.isinf(table.numbers(usable)).any()


@reusing_files
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1, max_size=5),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from([[], [("x", "y")]]),
)
def test_numbers_read_back_exactly(read, rows, separator, header):
    rows = rows if header else rows[:3]  # over more, a first row that stands out is taken for a header
    table = read("".join(separator.join(map(str, row)) + "\n" for row in header + rows))
    assert table.numbers(table.names).tolist() == [list(row) for row in rows]
