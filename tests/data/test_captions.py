"""Comments that part two tables, and messages that do not. All readings here are made up."""

import pytest

from mcugen import McugenError
from mcugen.data import page

FIRST, SECOND = "1,10\n2,20\n3,30\n", "4,5\n6,7\n"
PARTED = {
    "a gap": f"x,y\n{FIRST}\n# high range\n{SECOND}",
    "the header again": f"# low\nx,y\n{FIRST}# high\nx,y\n{SECOND}",
    "captions below the header": f"x,y\n# low\n{FIRST}# high\n{SECOND}",
    "captions alike": f"// 5 V range\nx,y\n{FIRST}// 30 V range\n{SECOND}",
    "a header in a comment": f"# x,y\n# gain 1\n{FIRST}\n\n# gain 6\n{SECOND}".replace(",", " "),
}
WHOLE = {
    "a remark": f"x,y\n{FIRST}# door opened\n{SECOND}",
    "a remark below a header in a comment": f"# x,y\n{FIRST}# door opened\n{SECOND}",
    "a row struck out": f"x,y\n# low\n{FIRST}\n# 9,9\n{SECOND}",
    "a logger's restart": f"# start 2024-03-01 10:00\nx,y\n{FIRST}\n# start 2024-03-02 9:30\nx,y\n{SECOND}",
    "a lost connection": f"x,y\n{FIRST}\nWiFi reconnected\n{SECOND}",
    "a failed reading": f"x y\n{FIRST}\nSensor timeout\n{SECOND}".replace(",", " "),
}


@pytest.mark.parametrize("form", PARTED)
def test_a_comment_can_be_a_caption(read, inputs, form):
    with pytest.raises(McugenError, match="holds 2 tables"):
        read(PARTED[form])
    assert inputs(read(PARTED[form], table=1)) == {"x": [1, 2, 3], "y": [10, 20, 30]}
    assert inputs(read(PARTED[form], table=2)) == {"x": [4, 6], "y": [5, 7]}


@pytest.mark.parametrize("form", WHOLE)
def test_remarks_and_messages_end_no_table(read, inputs, form):
    assert inputs(read(WHOLE[form]))["y"] == [10, 20, 30, 5, 7]


@pytest.mark.parametrize("mark", ["#", "//"])
def test_a_comment_far_down(read, monkeypatch, mark):
    monkeypatch.setattr(page, "CHUNK_CHARACTERS", 100)
    assert read(f"x,y\n{mark} low\n{FIRST * 50}{mark} high\n{SECOND * 400}", table=2).rows == 800
