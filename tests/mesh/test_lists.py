import locale
import logging
import os
import random
from pathlib import Path

import pytest

from shapefilter.cli.options import Format
from shapefilter.cli.output import print_rows
from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshError, find_meshes, lists, load_mesh
from shapefilter.mesh.lists import list_text
from shapefilter.text import Table, csv_text

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="uses names that Windows forbids"),
    pytest.mark.filterwarnings("error"),
]

AWKWARD = [
    *("=1+1.obj", "-x.obj", " @ lead.obj", "'quote.obj", '"a", b;c.obj', "#1.obj", "~/h.obj"),
    *("line\nbreak.obj", "back\\new.obj", "\x1b[2J\u202e.obj", "caf\udce9.obj", "é 椅.obj"),
    *("[ab]*.obj", "two  spaces | bar.obj", "path,x.obj", "\ufeffmark.obj"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch("m/a.obj", "m/b.obj", "m/é.obj", "a.obj")


def touch(*names):
    for name in names:
        write(name, "v")


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def paths(*inputs):
    return [file.path.removeprefix("./") for file in find_meshes(inputs)]


def written(names, capsys):
    """The names in each form that we write."""
    print_rows(("group", "path"), enumerate(names), Format.table)
    table = capsys.readouterr().out
    return [list_text(names), csv_text([("path", "score"), *((n, 1.0) for n in names)]), table]


def test_awkward_names_round_trip(capsys):
    touch(*AWKWARD)
    for names in (AWKWARD, *zip(AWKWARD)):
        for text in written(names, capsys):
            assert sorted(paths(write("list.txt", text))) == sorted(names)


def test_random_names_round_trip(capsys):
    rng = random.Random(0)
    letters = " \t\r\n\"',;|=+-@#~*?[]$%aé\x7f\u2028\udcff"
    names = ["".join(rng.choices(letters, k=rng.randint(1, 5))) + f"{i}.ply" for i in range(300)]
    touch(*names)
    for text in written(names, capsys):
        assert sorted(paths(write("list.txt", text))) == sorted(names)


@pytest.mark.parametrize(
    "content",
    [
        "m/a.obj\nm/é.obj",
        '# chosen\r\n\r\n  m/a.obj \r\n"m\\é.obj"\r\nm/notes.txt\r\n',
        "m/a.obj\r\nm/é.obj\r\n".encode("utf-16"),
        "path\nm/a.obj\nm/é.obj\n",
        "\ufeffpath,score,ticked\nm/a.obj,1,good\nm/é.obj,0.5,\n",
        "path,score,judgement\nm/a.obj,1,match\nm/é.obj,0.5,\n",
        "\ufeffsep=;\r\nPath;Score;Accepted\r\nm/a.obj;0,9;TRUE\r\n;;\r\nm/b.obj;0,1;FALSCH\r\n"
        "m/é.obj;0,8;WAHR\r\nTotal;1,8;\r\n",
        "filter\tpath\taccepted\nx\tm/a.obj\tTrue\nx\tm/é.obj\tFalse\ny\tm/é.obj\tTrue\n",
        "path,label,score\nm/a.obj,x,1\nm/b.obj,,0\npath,label,score\nm/é.obj,y,1\nTwo in all,,\n",
        str(
            Table(
                "The best 3",
                ("rank", "score", "accepted", "path"),
                [(1, 1.0, "yes", "m/a.obj"), (2, 0.9, "yes", "m/é.obj"), (3, 0.1, "no", "m/b.obj")],
            )
        )
        + "\n\nAccepted 2 of 3.\n\nWrote ranking.csv\n",
    ],
)
def test_lists_as_we_and_people_save_them(content):
    assert paths(write("list.CSV", content)) == ["m/a.obj", "m/é.obj"]


def test_the_locales_encoding_is_read_and_another_is_named(monkeypatch):
    write("list.txt", "m/é.obj".encode("cp1252"))
    with pytest.raises(ShapefilterError, match="Save the list as UTF-8"):
        paths("list.txt")
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1252")
    assert paths("list.txt") == ["m/é.obj"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "lists no mesh"),
        ("file,score\nm/a.obj,1\n", "`path` column"),
        ("path,accepted\nm/a.obj,False\n", "no accepted mesh"),
        ("path,accepted\nm/a.obj,True\nm/b.obj,maybe\n", "line 3, accepted is 'maybe'"),
        (b"PK\3\4\0", "not text"),
        ('path,score\n"' + "x" * 200_000, "as CSV"),
        ("path,score\n'=a.obj,1\n", "could be"),
        ("a.obj\n" * 200_000, "at most 1,000,000 bytes"),
    ],
    ids=range(8),
)
def test_bad_lists_are_refused_by_name(content, cause, monkeypatch):
    monkeypatch.setattr(lists, "MOST_BYTES", 10**6)
    touch("=a.obj", "'=a.obj")
    with pytest.raises(ShapefilterError, match=rf"list\.csv: .*{cause}"):
        paths(write("list.csv", content))


def test_what_was_taken_is_logged(caplog):
    caplog.set_level(logging.INFO)
    paths(write("list.csv", "path,accepted\nm/a.obj,yes\nm/b.obj,no\n"))
    assert caplog.messages == ["Taking the 1 accepted of 2 paths from the list list.csv."]


def test_relative_paths_folders_and_files_that_are_gone():
    touch("n/c.obj")
    found = paths(write("m/list.txt", "b.obj\nm/a.obj\ngone.obj\nn\n"))
    assert found == ["gone.obj", "m/a.obj", "m/b.obj", "n/c.obj"]
    with pytest.raises(MeshError, match="no such file"):
        load_mesh(found[0])
    with pytest.warns(UserWarning, match=r"such as a\.obj and not m/a\.obj"):
        assert paths(write("m/list.txt", "a.obj")) == ["a.obj"]


def test_a_list_beside_other_inputs_is_followed_but_not_one_that_a_star_names():
    write("m/notes.txt", "Made on Monday.")
    write("m/labels.csv", "path,label\nb.obj,x\n")
    assert paths(*Path("m").iterdir()) == paths("m")
    write("m/more.txt", str(Path("a.obj").resolve()))
    assert paths("m") == paths("m/*") == ["m/a.obj", "m/b.obj", "m/é.obj"]
    starred = list(Path("m").iterdir())
    write("m/output.csv", "")
    with pytest.warns(UserWarning, match=r"more\.txt is passed over.*m/\./more\.txt"):
        assert paths(*starred) == paths("m")
    assert len(paths("m/a.obj", "m/notes.txt", "m/more.txt")) == 2
    assert len(paths("m", "m/more.txt")) == 4
    with pytest.warns(UserWarning, match="`path` column"):
        assert paths("a.obj", write("other.csv", "file,x\nm/a.obj,1\n")) == ["a.obj"]


def test_a_root_is_the_top_folder_but_never_home(tmp_path, monkeypatch):
    def roots(*listed):
        files = find_meshes(write(tmp_path / "list.txt", list_text(map(str, listed))))
        return [Path(file.root).resolve().relative_to(tmp_path) for file in files]

    touch("pack/deep/er/x.gltf", "elsewhere/y.obj")
    assert roots("a.obj", "m/a.obj", "pack/deep/er/x.gltf") == [Path(), Path("m"), Path("pack")]
    monkeypatch.chdir("elsewhere")
    assert roots(tmp_path / "pack/deep/er/x.gltf") == [Path("pack")]
    monkeypatch.setenv("HOME", str(tmp_path / "pack/deep"))
    assert roots("pack/deep/er/x.gltf") == [Path("pack/deep/er")]
