"""Label files that can be misread."""

import json
import unicodedata
from pathlib import Path

import pytest
from test_eval import COLOURS, classifier, counts, paint

LISTED = ("--data", "set", "--labels", "list")


@pytest.fixture
def numbered():
    for at in range(12):
        paint(f"set/{at}.png", list(COLOURS)[at % 3])


def in_folders(names):
    for name, colour in zip(names, COLOURS, strict=True):
        paint(f"set/{name}/a.png", colour)


@pytest.mark.parametrize(
    ("heading", "line"),
    [
        ("id,label", "{at},{label}"),
        ("label,id", "{label},{at}"),
        ("index,file,kind", "{other},{at}.png,{label}"),
        (",index,image,label", "{at},{other},{at}.png,{label}"),
        ("image_name,label,split", "{at}.png,{label},val"),
        ("", "C:\\data\\size=1\\{at}.png {label}"),
    ],
)
def test_the_columns_go_by_stated_rules(cpu, numbered, heading, line):
    lines = [line.format(at=at, label=at % 3, other=(at + 1) % 3) for at in range(12)]
    Path("list").write_text("\n".join([heading, *lines]))
    result = cpu.result("eval", classifier(), *LISTED)
    assert counts(result)[:2] == [12, 12]
    assert any("from the column" in note for note in result["notes"]) == bool(heading)


def test_what_is_ambiguous_is_refused(cpu, numbered):
    Path("list").write_text("".join(f"{at % 3}\n" for at in range(12)))
    assert "order is ambiguous" in cpu.error("eval", classifier(), *LISTED)
    Path("list").write_text(
        "file,label,target\n" + "".join(f"{at}.png,0,{at % 3}\n" for at in range(12))
    )
    assert "--label-column" in cpu.error("eval", classifier(), *LISTED)
    assert counts(cpu.result("eval", classifier(), *LISTED, "--label-column", "target"))[1] == 12


SIGNS = ["speed limit 30", "speed limit 50", "no 2 way"]
ACCENTS = ["é", "crème", "ü"]
DIGITS = ["1", "2", "0"]


@pytest.mark.parametrize(
    ("names", "option", "text"),
    [
        (SIGNS, "--labels", "\n".join(SIGNS)),
        (SIGNS, "--class-map", "\n".join(SIGNS)),
        (SIGNS, "--class-map", "2 no 2 way\n0 speed limit 30\n1 speed limit 50"),
        (SIGNS, "--class-map", "no 2 way 2\nspeed limit 30 0\nspeed limit 50 1"),
        ([unicodedata.normalize("NFD", name) for name in ACCENTS], "--labels", "\n".join(ACCENTS)),
        (DIGITS, "--class-map", json.dumps({"id2label": dict(enumerate(DIGITS))})),
        (DIGITS, "--class-map", json.dumps({name: at for at, name in enumerate(DIGITS)})),
        (DIGITS, "--class-map", "name,class_index\n1,0\n2,1\n0,2"),
        (DIGITS, "--labels", "\n".join(DIGITS)),
    ],
)
def test_names_may_hold_spaces_digits_and_accents(cpu, names, option, text):
    in_folders(names)
    Path("list").write_text(text)
    assert counts(cpu.result("eval", classifier(), "--data", "set", option, "list"))[:2] == [3, 3]


def test_two_columns_of_numbers_need_a_heading(cpu):
    in_folders(DIGITS)
    Path("list").write_text("1,0\n2,1\n0,2")
    assert "two ways" in cpu.error("eval", classifier(), "--data", "set", "--class-map", "list")


def test_a_class_folder_that_leads_nowhere_is_refused(cpu):
    in_folders(DIGITS)
    Path("set/3").symlink_to("gone")
    assert "leads nowhere" in cpu.error("eval", classifier(), "--data", "set")
