"""A table among other tables, notes and side formulas. All readings here are made up."""

import csv
import io

import openpyxl
import pytest

from mcugen import McugenError, limits
from mcugen.data import ReadOptions, page, read_table

MAIN = "x,y\n1,10\n2,20\n3,30\n"
VALUES = {"x": [1, 2, 3], "y": [10, 20, 30]}


@pytest.fixture(params=["text", "workbook"])
def read(request, save, tmp_path):
    """Read the cells of some CSV, as a text file and as a sheet."""

    def read(text, wanted=("y",), **options):
        path = save(text)
        if request.param == "workbook":
            book = openpyxl.Workbook()
            for row in csv.reader(io.StringIO(text)):
                book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
            book.save(path := tmp_path / "book.xlsx")
        return read_table(path, ReadOptions(**options), wanted)

    return read


ALONE = {
    "notes below": (MAIN + ",\nline,10x\ncurve,0.1x^2+9x\n", "left out 2 "),
    "notes right below": (MAIN + "line,10x\ncurve,0.1x^2+9x\n", "left out 2 "),
    "settings and a caption": ("Date,2024\n" + MAIN.replace("y\n", "y\n\nRun 1\n"), "left out 2 "),
    "results below": (MAIN + "\nslope,10\noffset,0\n", "left out 2 "),
    "a table below": (MAIN + "\nt,gain,z\n" + "5,6,7\n" * 9, "table 1 of 2"),
    "a table above": ("t,gain,z\n" + "5,6,7\n" * 9 + "\n" + MAIN, "table 2 of 2"),
    "settings above": ("Rate,100\nGain,2\n\n" + MAIN, "left out 2 "),
    "results beside": ("x,y,,slope,10\n1,10,,offset,0\n2,20,,r2,1\n3,30,,,\n", "2 columns beside"),
    "formulas beside": ("x,y,,,,gain\n1,10,,(,1,9\n2,20,,(,2,9\n3,30,,(,3,9\n,,,(,0,\n", "3 columns beside"),
    "formulas that touch": ("x,y,0,1\n1,10,1,8\n2,20,2,8\n3,30,3,8\n" + ",,4,8\n" * 9, "2 columns beside"),
    "a formula with no name": ("x,y,\n1,10,8\n2,20,8\n3,30,8\n" + ",,8\n" * 9, "1 column beside"),
    "results that touch": ("x,y,slope,10\n1,10,offset,0\n2,20,,\n3,30,,\n", "2 columns beside"),
    "a table to the left": ("t,z,,x,y\n5,6,,1,10\n,,,2,20\n,,,3,30\n", "2 columns beside"),
    "beside and below": ("x,y,,t,z\n1,10,,5,6\n2,20,,5,6\n3,30,,5,6\n,,,5,6\nby,me,,5,6\n,,,5,6\n", "below"),
    "an empty column inside": ("x,,y\n1,,10\n2,,20\n3,,30\n", ""),
    "empty rows inside": (MAIN.replace("\n", "\n\n"), "taken to go on below the empty"),
    "the header again": (MAIN.replace("3,30", "\nx,y\n3,30"), "header repeated"),
}


@pytest.mark.parametrize("form", ALONE)
def test_what_stands_around_a_table_is_left_out_and_counted(read, inputs, form):
    text, note = ALONE[form]
    table = read(text)
    assert inputs(table) == VALUES
    assert note in " ".join(table.notes) if note else not table.notes


RIVALS = {
    "a caption": MAIN + ",\nhigh range,\n4,5\n6,7\n",
    "an amount for a caption": MAIN + ",\n10 V,\n4,5\n6,7\n",
    "a caption in the second column": MAIN + ",high range\n4,5\n6,7\n",
    "a caption and no gap": MAIN + "high range,\n4,5\n6,7\n",
    "a caption and a header": "Run 1\n" + MAIN + "\nRun 2\nx,y\n4,5\n6,7\n",
    "a caption, a header and no gap": "Run 1\n" + MAIN + "Run 2\nx,y\n4,5\n6,7\n",
    "side by side": "x,y,,x,y\n1,10,,4,5\n2,20,,6,7\n3,30,,,\n",
}


@pytest.mark.parametrize("form", RIVALS)
def test_tables_with_the_same_columns_are_chosen_by_number(read, inputs, form):
    with pytest.raises(McugenError, match=r"holds 2 tables. Choose one with --table N"):
        read(RIVALS[form])
    assert inputs(read(RIVALS[form], table=1)) == VALUES
    assert inputs(read(RIVALS[form], table="2")) == {"x": [4, 6], "y": [5, 7]}
    with pytest.raises(McugenError, match="no --table 3"):
        read(RIVALS[form], table=3)


def test_failed_readings_after_a_gap_are_no_notes(read, inputs):
    with pytest.raises(McugenError, match='--missing "ERR"'):
        inputs(read(MAIN + "\n4,ERR\n5,ERR\n"))


def test_all_tables_as_one(read, inputs):
    assert inputs(read(RIVALS["a caption"], table="all"))["y"] == [10, 20, 30, 5, 7]


def test_a_formula_names_its_columns(read):
    assert read(ALONE["a table below"][0], wanted=["log(Gain),t"]).rows == 9


@pytest.mark.parametrize("padding", [",,,", ""])
def test_notes_beside_a_long_table(save, monkeypatch, padding):
    monkeypatch.setattr(page, "CHUNK_CHARACTERS", 200)
    rows = "".join(f"{i},{2 * i}{padding}\n" for i in range(1, 900))
    table = read_table(save("x,y,,slope,2\n0,0,,offset,0\n" + rows), wanted=["y"])
    assert table.numbers(table.names).tolist() == [[i, 2 * i] for i in range(900)]


def test_a_caption_far_down(save, monkeypatch):
    monkeypatch.setattr(page, "CHUNK_CHARACTERS", 100)
    for rows in range(100, 122):  # so that the caption meets every place in a chunk
        path = save("x,y\n" + "1,10\n" * rows + "\nnext\n" + "2,20\n" * 100)
        first, second = (read_table(path, ReadOptions(table=n)) for n in (1, 2))
        assert (first.rows, second.numbers(["y"]).sum()) == (rows, 2000)
        assert second.where(50).endswith(f"line {rows + 54}")


@pytest.mark.parametrize("chunk", [1 << 18, 3000])
def test_a_message_at_the_end_of_the_sample_ends_no_table(save, monkeypatch, chunk):
    monkeypatch.setattr(page, "CHUNK_CHARACTERS", chunk)
    before = page.SAMPLE_LINES - 2
    assert read_table(save("x,y\n" + "1,10\n" * before + "timeout\n" + "2,20\n" * 3000)).rows == before + 3000


def test_a_caption_between_spaces_is_not_taken_for_a_header(save):
    with pytest.raises(McugenError, match="holds 2 tables"):
        read_table(save("x y\n1 2\n3 4\n\nhigh range\n5 6\n7 8\n"), wanted=["y"])


def test_too_many_tables(save):
    runs = "".join(f"\nRun {i}\n1,2\n" for i in range(limits.TABLES + 1))
    with pytest.raises(McugenError, match=r"limit.*--table all"):
        read_table(save(MAIN + runs))


def test_commands_choose_by_their_columns(run, save, tmp_path):
    data, model = save("t,z\n5,6\n7,8\n\n" + MAIN), tmp_path / "model.json"
    run("train", data, "--target", "y", "-o", model)
    answers = run("predict", model, data).stdout.split()[1:]
    assert list(map(float, answers)) == pytest.approx([10, 20, 30])


def test_columns_by_position_are_those_of_the_data_rather_than_of_its_results(read, inputs):
    results = "term,value,error\nslope,10,1\noffset,0,1\n\n"
    assert inputs(read(results + MAIN, wanted=["2"])) == VALUES
    with pytest.raises(McugenError, match="holds 2 tables"):
        read(MAIN + "\nprobe,raw,kpa\n" + "left,5,6\n" * 9, wanted=["2"])
