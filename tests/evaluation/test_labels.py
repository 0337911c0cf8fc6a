from pathlib import Path

import pytest

from shapefilter import ShapefilterError
from shapefilter.evaluation.labels import read_set
from shapefilter.evaluation.queries import distinct_shapes, draw_queries, shape_classes

FILES = ["m1.off", "m2.off", "sub/m3.off", "D00004.obj", "Café chair.wrl"]
CLASSES = [("cup",), ("cup",), ("mug",), ("mug",), ()]
CLA = "PSB 1\n4 6\n\nvessel 0 0\n\ncup vessel 2\n1\n2\n\nmug cup 3\n3\n4\n77\n\n-1 0 1\n9\n"


def labels(folder, files, text=None, name="classes.csv", **options):
    for file in files:
        (folder / "set" / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / "set" / file).touch()
    if text is not None:
        (folder / name).write_bytes(text.encode())
    found = read_set(folder / "set", [] if text is None else [folder / name], **options)
    by_path = {Path(file.path): lineage for file, lineage in found.lineages.items()}
    return [by_path.get(folder / "set" / file) for file in files], found.notes


def test_folders(tmp_path):
    expected = {"loose.obj": (), "Unlabelled/a.obj": (), "cup/a.obj": ("cup",)}
    for n in range(3):
        expected |= {f"seat/{sub}/{n}.obj": ("seat", sub) for sub in ("low", "tall")}
        expected |= {f"bed/{split}/{n}.obj": ("bed",) for split in ("train", "test")}
        expected[f"car/id{n}/models/model.obj"] = ("car",)
    assert labels(tmp_path, list(expected))[0] == list(expected.values())


# Each folder has three meshes. After "=" is its class, where that is not the folder itself.
@pytest.mark.parametrize(
    ("layout", "splits", "classes"),
    [
        ("Train Car Bus", "", "Train"),
        ("Train Test Car", "", "Test, Train"),
        ("Train Car", "", "Train"),
        ("Train unlabelled=", "", "Train"),
        ("Train/car Train/engine car bus", "", "Train"),
        ("vehicles/train vehicles/car toys/train toys/doll", "", "toys/train, vehicles/train"),
        ("train/a=a train/b=b Test_Set/a=a unlabelled=", "Test_Set, train", ""),
        ("train/a=a train/b=b", "train", ""),
        ("train/train/a=a train/train/b=b test/test/a=a", "test, train", ""),
        ("a b test/a=a test/b=b", "test", ""),
        ("train/a=a train/b=b val/a=a val/b=b more/a=a more/b=b c", "more, train, val", ""),
        ("train/Train=Train test/Train=Train train/Car=Car", "test, train", "Train"),
        ("Train Car test/Train=Train test/Car=Car", "test", "Train"),
        ("test/v/train=v/train test/v/car=v/car", "test", "v/train"),
        ("a/train=a a/test=a b/train=b", "test (in a), train (in a, b)", ""),
        ("a/train=a b", "train (in a)", ""),
        ("a/train=a a/test=a a/more=a b", "test (in a), train (in a)", ""),
        ("a/train/x=a/x a/train/y=a/y b", "train (in a)", ""),
        (
            "train/train=train train/val=train a/val=a",
            "val (in a, train), train (in train)",
            "train",
        ),
        ("v/train/test=v/train v/car/test=v/car", "test (in v/car, v/train)", "v/train"),
        ("Train/x Train/y Test/x Test/y A/x A/y B/x B/y", "", "Test, Train"),
        ("trainers test_tube", "", ""),
    ],
)
def test_the_layout_decides_what_is_a_split(tmp_path, layout, splits, classes):
    expected = {
        f"{entry.split('=')[0]}/{n}.obj": tuple(filter(None, entry.split("=")[-1].split("/")))
        for entry in layout.split()
        for n in range(3)
    }
    found, notes = labels(tmp_path, list(expected))
    assert found == list(expected.values())
    assert notes == [
        f"{start}: {names}."
        for start, names in [
            ("Taken as splits, not as classes, and merged", splits),
            ("Named like a split, but laid out and taken as a class", classes),
        ]
        if names
    ]


def test_meshes_directly_in_a_split_are_named(tmp_path):
    found, notes = labels(tmp_path, ["train/a/1.obj", "train/b/2.obj", "test/3.obj"])
    assert found == [("a",), ("b",), ()]
    assert notes[1] == "In a split but in no class folder, so unlabelled: test/3.obj."


def test_splits_without_class_folders_need_a_class_file(tmp_path):
    files = ["train/ant.off", "test/bee.off"]
    with pytest.raises(ShapefilterError, match=r"no mesh has a class.*splits.*test, train"):
        labels(tmp_path, files)
    (tmp_path / "set" / "all.cla").write_text("PSB 1 2 2 a 0 1 ant b 0 1 bee")
    found, notes = labels(tmp_path, files)
    assert found == [("a",), ("b",)] and len(notes) == 1


@pytest.mark.parametrize("text", [CLA, "\ufeff" + CLA.replace("\n", "\r\n"), " ".join(CLA.split())])
def test_cla(tmp_path, text):
    found, notes = labels(tmp_path, [*FILES, "m9.off"], text, "set.cla")
    assert found == [("vessel", "cup")] * 2 + [("vessel", "cup", "mug")] * 2 + [(), ()]
    assert "1 of the 6 meshes in set.cla are not in the set: 77" in notes[0]
    assert "Café chair.wrl" in notes[1]


def test_a_cla_file_inside_a_flat_set_is_found(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "all.cla").write_text("PSB 1 2 2 a 0 1 ant b 0 1 bee.off")
    assert labels(tmp_path, ["ant.off", "bee.off"])[0] == [("a",), ("b",)]


@pytest.mark.parametrize(
    "text",
    [
        "m1.off,cup\nm2.off,cup\nsub/m3.off,mug\nD00004.obj,mug\n",
        "\ufeffFile name;Label\r\nM1.OFF;cup\r\nm2; Cup \r\n;\r\nsub\\m3.off;mug\r\n4;mug\r\n",
        "sep=;\nKlasse;Datei\ncup;m1\ncup;m2\nmug;m3\nmug;D00004\n",
        "My shapes\t\n\nid\tclass\n1\tcup\n2\tcup\n3.0\tmug\n004\tmug\nCafe\u0301 chair\tN/A\n",
        ',path,class,note\n1,m2.off,cup,"a, b"\n2,m3.off,mug,\n3,m1.off,cup,\n4,D00004.obj,mug,\n',
        "C:\\set\\m1.off,cup\n./m2.off,cup\n/home/set/sub/m3.off,mug\nD00004.ply,mug\n",
        "file,class,label\nm1,cup,0\nm2,cup.,0\n\uff13,mug\xa0,1\n4,mug,1\n",
        "m1 cup\nm2 cup\nm3 mug\nD00004 mug\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    assert labels(tmp_path, FILES, text)[0] == CLASSES


@pytest.mark.parametrize("head", ["", "file,class,main class\n", "file,subclass,class\n"])
def test_csv_with_two_levels(tmp_path, head):
    found, _ = labels(tmp_path, FILES, head + "m1,cup,pot\nm2,cup,pot\nm3,mug,pot\n4,mug,pot\n")
    assert found == [("pot", *lineage) if lineage else () for lineage in CLASSES]


def test_distractors_can_be_left_out(tmp_path):
    found, _ = labels(tmp_path, FILES, "m1,cup\nm2,cup\n", distractors=False)
    assert found == [("cup",), ("cup",), None, None, None]


def test_a_missing_file_does_not_label_its_namesake(tmp_path):
    found, notes = labels(tmp_path, ["a/1.obj", "a/2.obj"], "b/1.obj,bed\na/2.obj,cup\n")
    assert found == [(), ("cup",)]
    assert "b/1.obj" in notes[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.cla", "cup 0 1\n1\n", "starts with 'PSB 1'"),
        ("a.cla", "PSB 1\n1 3\ncup 0 3\n1\n2\n", "line 3: 'cup' lists 2 of its 3"),
        ("a.cla", "PSB 1\n2 3\ncup 0 1\n1\n2\nmug 0 1\n3\n", "line 5.*count of the class above"),
        ("a.cla", "PSB 1\n1 1\ncup 0 1\n99\n", "holds none of the meshes"),
        ("a.csv", "", "no row holds"),
        ("a.csv", "m1.off\nm2.off\n", "no row holds"),
        ("a.csv", "m1,cup\nm2,cup\nm1.off,mug\n", "line 3: m1.off is in 'mug' here, but in 'cup'"),
        ("a.csv", "m1,a,x\nm2,a,y\n4,b,x\nsub/m3,b,y\n", "which column holds the class"),
        ("a.csv", "m1,cup\nm3,cup\n", "line 2: 'm3' could be any of other/m3.off, sub/m3.off"),
        ("a.xlsx", "PK", "CSV UTF-8"),
    ],
)
def test_bad_class_files(tmp_path, name, text, message):
    with pytest.raises(ShapefilterError, match=message):
        labels(tmp_path, [*FILES, "other/m3.off"], text, name)


def test_a_set_without_classes(tmp_path):
    with pytest.raises(ShapefilterError, match="no mesh has a class"):
        labels(tmp_path, ["a.obj"])
    with pytest.raises(ShapefilterError, match="no such folder"):
        read_set(tmp_path / "absent")


def test_groups_and_main_classes_decide_who_meets_whom():
    kinds = ["a.x", "a.y", "b.x", "b.y", "St. Bernard", "pot/cup", "pot/mug", "hat/cup"]
    shapes = dict(enumerate([*(tuple(kind.split("/")) for kind in kinds), ()]))
    classes = {found.name: found for found in shape_classes(shapes, [])}
    assert classes["a.x"].rivals.tolist() == [1, 8]
    assert classes["St. Bernard"].rivals.tolist() == [0, 1, 2, 3, 5, 6, 7, 8]
    assert classes["pot/cup"].relatives.tolist() == [6]
    assert not len(classes["hat/cup"].relatives)


def test_copies_count_once_and_disputed_ones_not_at_all():
    notes, lineages = [], [(), ("a",), ("a",), ("a",), ("b",), ("b",)]
    assert distinct_shapes("xxxyyz", "012345", lineages, notes) == {1: ("a",), 5: ("b",)}
    assert "0, 2" in notes[0] and "3, 4" in notes[1]


def test_examples_are_never_candidates():
    classes = shape_classes(dict(enumerate([("a",)] * 5 + [("b",)] * 3 + [()])), [])
    queries = draw_queries(classes, 3, 6, seed=1)
    assert [query.of.name for query in queries] == ["a"] * 6
    for query in queries:
        assert sorted([*query.examples, *query.candidates]) == list(range(9))
        assert query.examples.max() < 5
