from pathlib import Path

import pytest

from shapefilter.errors import ShapefilterError
from shapefilter.pipeline import Output, Result, Table
from shapefilter.pipeline.results import RECORD_NAME


def visible(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_a_rerun_replaces_its_own_files(tmp_path):
    for text in ("first", "second"):
        output = Output(tmp_path)
        output.text("a.txt", text)
    assert visible(tmp_path) == {"a.txt": "second"}
    assert output.files == [tmp_path / "a.txt"]


@pytest.mark.parametrize("history", ["foreign", "edited", "record damaged"])
def test_other_files_survive_any_number_of_reruns(tmp_path, history):
    if history != "foreign":
        Output(tmp_path).text("a.txt", "old")
    if history == "record damaged":
        (tmp_path / RECORD_NAME).write_text("[1")
    (tmp_path / "a.txt").write_text("mine")
    for text in ("first", "second"):
        with pytest.warns(UserWarning, match=r"The new file is a-2\.txt"):
            Output(tmp_path).text("a.txt", text)
    assert visible(tmp_path) == {"a.txt": "mine", "a-2.txt": "second"}


def test_a_file_in_place_of_the_folder_is_refused_at_once(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(ShapefilterError, match=r"Cannot write to .*taken"):
        Output(tmp_path / "taken")


def test_text_stays_text_in_print_and_in_csv(tmp_path):
    table = Table("Scores", ["name", "AUC"], [["=a|\x1b", 0.12345], ["b", None]])
    assert str(Result(["Note\x07", table], [Path("x.csv")])).split("\n") == [
        r"Note\x07",
        "",
        "Scores",
        "",
        "| name     | AUC   |",
        "| -------- | ----- |",
        r"| =a\|\x1b | 0.123 |",
        "| b        |       |",
        "",
        "Wrote x.csv",
    ]
    Output(tmp_path).table("t.csv", table)
    assert (tmp_path / "t.csv").read_text() == "name,AUC\n'=a|\\x1b,0.12345\nb,\n"
