import numpy as np
import pytest

from shapefilter.errors import ShapefilterError
from shapefilter.skeleton.readers import read_sequence
from shapefilter.skeleton.sets import NTU_PAIRS, SBU_FOLDS, read_set

POINTS = np.random.default_rng(0).normal(size=(4, 2, 5, 3))
SBU_TEXT = "".join(f"{frame}," + ",".join(["0.25,0.75,2"] * 30) + "\r\n" for frame in (7, 8))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def csv_lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def ntu_text(frames):
    """The layout that the data set's own read_skeleton_file.m reads. A frame is {id: joints}."""
    lines = [len(frames)]
    for bodies in frames:
        lines.append(len(bodies))
        for body, joints in bodies.items():
            lines += [f"{body} 0 1 1 1 1 0 0.02 -0.1 2", len(joints)]
            lines += [
                f"{x} {y} {z} 277.4 191.8 1036.2 519.1 -0.2 0 0.9 -0.1 2" for x, y, z in joints
            ]
    return "".join(f"{line}\r\n" for line in lines)


def test_sbu_values_become_metres(tmp_path):
    points = read_sequence(write(tmp_path / "skeleton_pos.txt", SBU_TEXT))
    millimetres = [1280 - 2560 * 0.25, 960 - 1920 * 0.75, 2 * 10000 / 7.8125]
    np.testing.assert_allclose(points * 1000, np.broadcast_to(millimetres, (2, 2, 15, 3)))


def test_ntu_follows_bodies_by_id_and_drops_a_still_third(tmp_path):
    first, second, chair = 72057594037931101, 72057594037931102, 5  # equal as floats
    a, b, still = 3 * POINTS[:, 0], POINTS[:, 1], np.ones((5, 3))
    frames = [
        {chair: still, first: a[0]},
        {second: b[1], first: a[1], chair: still},
        {},
        {first: a[3], second: b[3]},
    ]
    expected = np.stack([a, b], 1)
    expected[2] = expected[0, 1] = np.nan
    found = read_sequence(write(tmp_path / "take.skeleton", ntu_text(frames)))
    np.testing.assert_array_equal(found, expected)


def test_npy_with_and_without_a_people_axis(tmp_path):
    np.save(tmp_path / "two.npy", np.asfortranarray(POINTS))
    np.save(tmp_path / "one.npy", POINTS[:, 0])
    np.testing.assert_array_equal(read_sequence(tmp_path / "two.npy"), POINTS)
    np.testing.assert_array_equal(read_sequence(tmp_path / "one.npy"), POINTS[:, :1])


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("counter", [False, True])
def test_csv_with_a_row_for_each_frame(tmp_path, header, counter):
    names = ["frame"] * counter + [
        f"p{p}_j{j}_{a}" for p in (0, 1) for j in range(5) for a in "xyz"
    ]
    rows = [[n] * counter + frame.ravel().tolist() for n, frame in enumerate(POINTS)]
    path = write(tmp_path / "take.CSV", csv_lines([names] * header + rows))
    np.testing.assert_array_equal(read_sequence(path, people=2), POINTS)


def test_csv_with_a_row_for_each_joint(tmp_path):
    rows = [[*index, *POINTS[index]] for index in np.ndindex(4, 2, 5)][:0:-1]
    path = write(tmp_path / "take.csv", "Frame,Person,Joint,X,Y,Z\n" + csv_lines(rows))
    expected = POINTS.copy()
    expected[0, 0, 0] = np.nan
    np.testing.assert_array_equal(read_sequence(path), expected)


def test_csv_with_named_joints_and_lost_ones(tmp_path):
    expected = [[[[1, 2, 3], [np.nan] * 3]], [[[4, 5, 6], [7, 8, 9]]]]
    by_joint = "frame,joint,x,y,z\n9,head,,,\n9,foot,1,2,3\n10,head,7,8,9\n10,foot,4,5,6\n"
    for text in (by_joint, "1,2,3,NaN,nan,nan\n4,5,6,7,8,9\n"):
        np.testing.assert_array_equal(read_sequence(write(tmp_path / "a.csv", text)), expected)


NTU = ntu_text([{1: POINTS[0, 0]}])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", SBU_TEXT + "9,1,2\n", "a.txt, line 3: 3 cells"),
        ("a.txt", SBU_TEXT.replace("8,0.25", "8,x"), "a.txt, line 2, column 2"),
        ("a.txt", "1,2,3\n", "where an SBU file has 91"),
        ("a.skeleton", NTU.replace(" 277.4", "", 1), "line 5: 11 values, where a joint has 12"),
        ("a.skeleton", NTU.replace(str(POINTS[0, 0, 1, 1]), "x"), "line 6, column y"),
        ("a.skeleton", "999999999" + NTU[1:], "ends where a body count should be"),
        ("a.skeleton", "-1\n", "line 1: '-1' is not the frame count"),
        ("a.skeleton", NTU + "0\n", "line 10: more data"),
        ("a.skeleton", "2\n0\n0\n", "nobody is tracked"),
        ("a.csv", "1,2,3,4,5\n", "5 columns are not x, y, z"),
        ("a.csv", "x0,x1,y0,y1,z0,z1\n1,2,3,4,5,6\n", "'x1' stands where y should"),
        ("a.csv", "frame,joint,x,y,z\n0,0,1,2,3\n0,0,1,2,3\n", "line 3: this frame"),
        ("a.csv", "frame,x,y,z\n0,1,2,3\n0,4,5,6\n1,1,2,3\n1,4,5,7\n", "a row for each joint"),
        ("a.csv", "0.1,1,2,3\n0.1,4,5,6\n0.2,1,2,3\n0.2,4,5,7\n", "a row for each joint"),
        ("a.csv", "frame,id,x,y,z\n0,0,1,2,3\n0,1,4,5,6\n", "a row for each joint"),
        ("a.csv", "frame,bone,x,y,z\n0,hip,1,2,3\n", "a row for each joint"),
        ("a.csv", "0,0,0,0.5,2,3\n0,0,1,4.5,5,6\n", "a row for each joint"),
        ("a.csv", "2,1,2,3\n1,4,5,6\n", "line 2: the first column goes down"),
        ("a.csv", "1,0.5,,0.2\n2,0.5,,0.3\n3,0.4,,0.1\n", "x, y or z is missing"),
        ("a.npy", "not an array", "damaged, or not an NPY"),
        ("a.bvh", "", "Unknown skeleton format"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, text, message):
    with pytest.raises(ShapefilterError, match=message):
        read_sequence(write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((4, 30)), "expected numbers shaped"),
        (np.array([{}], object), "not an NPY array"),
        (np.full((2, 1, 3, 3), np.inf), "frame 1: a coordinate is inf"),
        (np.ones((2, 9, 3, 3)), "limits are 8 people"),
        (np.ones((0, 1, 3, 3)), "nobody is tracked"),
    ],
)
def test_a_bad_array_is_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ShapefilterError, match=message):
        read_sequence(tmp_path / "a.npy")


def test_the_sbu_layout_gives_class_names_and_published_folds(tmp_path):
    for pairs in SBU_FOLDS:
        write(tmp_path / pairs[-6:] / "03/001/skeleton_pos.txt", SBU_TEXT)
    write(tmp_path / "readme.txt", "hello")
    write(tmp_path / "__MACOSX/s01s02/03/001/skeleton_pos.txt", "junk")
    found = read_set(tmp_path)
    assert set(found.labels) == {"kicking"}
    folds = dict(zip(found.subjects, found.folds, strict=True))
    assert folds == {"s06s04": 0, "s05s03": 1, "s07s03": 2, "s03s06": 3, "s06s03": 4}


def test_ntu_names_give_labels_and_performers(tmp_path):
    write(tmp_path / "S001C002P003R002A013.skeleton", ntu_text([{1: np.ones((25, 3))}]))
    write(tmp_path / "S001C002P005R002A008.skeleton", "1\n0\n")
    with pytest.warns(UserWarning, match="Left out 1 empty"):
        found = read_set(tmp_path)
    assert (found.labels.tolist(), found.subjects.tolist()) == (["A013"], ["P003"])
    assert found.pairs == NTU_PAIRS


def test_plain_folders_give_labels_and_subjects(tmp_path):
    for name in ("wave/p1/a.csv", "sit/p2/a.csv", "sit/p2/._a.csv"):
        write(tmp_path / name, "1,2,3,4,5,6\n")
    found = read_set(tmp_path)
    assert (found.labels.tolist(), found.subjects.tolist()) == (["sit", "wave"], ["p2", "p1"])
    write(tmp_path / "loose.csv", "1,2,3,4,5,6\n")
    with pytest.raises(ShapefilterError, match=r"loose\.csv: has no label"):
        read_set(tmp_path)
    write(tmp_path / "loose.csv", "1,2,3\n")
    with (
        pytest.warns(UserWarning, match="1 file.s. as a single joint"),
        pytest.raises(ShapefilterError, match="1 joints, where most have 2"),
    ):
        read_set(tmp_path)


def test_a_subject_spelled_two_ways_is_one_subject(tmp_path):
    for name in ("sit/Ann/a.csv", "wave/ann/a.csv", "walk/ann/a.csv"):
        write(tmp_path / name, "1,2,3,4,5,6\n")
    with pytest.warns(UserWarning, match="'Ann' and 'ann' are read as one"):
        assert set(read_set(tmp_path).subjects) == {"ann"}


@pytest.mark.parametrize("by_joint", [False, True])
def test_a_repeated_frame_number_is_another_frame(tmp_path, by_joint):
    frames = list(zip([1, 2, 2, 3], POINTS[:, 0], strict=True))
    rows = [[number, *pose.ravel()] for number, pose in frames]
    if by_joint:
        rows = [["frame", "joint", *"xyz"]]
        rows += [[number, j, *pose[j]] for number, pose in frames for j in range(5)]
    found = read_sequence(write(tmp_path / "a.csv", csv_lines(rows)))
    np.testing.assert_array_equal(found, POINTS[:, :1])


@pytest.mark.parametrize("name", ["skeleton_pos.txt", "a.csv"])
@pytest.mark.parametrize("mark", ["", "NaN", "#N/A"])
@pytest.mark.parametrize(
    "lost", [np.s_[1, 4], np.s_[:, 0], np.s_[:, 4], np.s_[:, 29], np.s_[:2, 15:], np.s_[1]]
)
def test_lost_joints_keep_their_place(tmp_path, name, mark, lost):
    def read(cells):
        rows = [[number, *frame.ravel(), ""] for number, frame in enumerate(cells)]
        return read_sequence(write(tmp_path / name, csv_lines(rows))).reshape(3, 30, 3)

    cells = np.random.default_rng(0).random((3, 30, 3)).astype(object)
    expected = read(cells)
    cells[lost], expected[lost] = mark, np.nan
    np.testing.assert_array_equal(read(cells), expected)


WALKER = POINTS[0, 0] / 4 + np.arange(8)[:, None, None] * [0.2, 0, 0]
PARTNER = POINTS[0, 1] / 4 + np.arange(8)[:, None, None] * [0, 0, 0.01] + [0, 0, 3]


@pytest.mark.parametrize("partner_ids", ["", "pppppppp", "ppppqqqq"])
@pytest.mark.parametrize("walker_ids", ["a a a a b b b b", "a a b b a a c c", "a a a ab b b b b"])
def test_a_person_stays_one_when_the_tracking_id_changes(tmp_path, walker_ids, partner_ids):
    frames = [dict.fromkeys(ids, WALKER[n]) for n, ids in enumerate(walker_ids.split())]
    for n, body in enumerate(partner_ids):
        frames[n] = {body: PARTNER[n]} | frames[n]
    found = read_sequence(write(tmp_path / "a.skeleton", ntu_text(frames)))
    np.testing.assert_array_equal(found, np.stack([WALKER, PARTNER][: 1 + bool(partner_ids)], 1))


def test_someone_who_appears_far_from_where_another_left_is_a_second_person(tmp_path):
    frames = [{1: pose} for pose in WALKER] + [{2: pose} for pose in PARTNER]
    assert read_sequence(write(tmp_path / "a.skeleton", ntu_text(frames))).shape[1] == 2
