import numpy as np
import pytest

from shapefilter.errors import ShapefilterError
from shapefilter.skeleton import cells
from shapefilter.skeleton.tables import read_table

FEATURES, LABELS = [[1.5, -2], [1200.25, 4], [0.5, 6]], ["a", "b", "a"]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        '1.5,-2,"a"\n1200.25,4,"b"\n0.5,6,"a"',
        "\ufeffu,v,kind\r\n1.5,-2,a\r\n1200.25,4,b\r\n0.5,6,a\r\n,,\r\n",
        "sep=;\nu;v;kind\n1,5;\u22122;a\n1.200,25;4;b\n0,5;6;a\n",
        "1,5;-2;a\r1\xa0200,25;4;b\r,5;6;a\r",
        'My data,,,\n\nu, v, kind,\n1.5, -2, a,\n"1,200.25", 4, b,\n5e-1, 6, a,\n',
        "kind\tu\tv\na\t1.5\t-2\nb\t1200.25\t4\na\t0.5\t6\n",
        ",Label,u,v\n0,a,1.5,-2\n1,b,1200.25,4\n,Label,u,v\n2,a,0.5,6\n",
        "400,410,class\n1.5,-2,a\n1200.25,4,b\n0.5,6,a\n",
        "# a note\n1.5 -2 a\n1200.25  4 b\n0.5 6 a\n",
    ],
)
def test_tables_as_spreadsheets_save_them(read, text):
    table = read(text)
    assert table.features.tolist() == FEATURES
    assert table.labels.tolist() == LABELS


def test_columns_by_name_and_position(read):
    text = "u,grade,note,v\n1,7,x,2\n\n3,8,y,4\n"
    table = read(text, label="grade", ignore=[2])
    assert (table.columns, table.labels.tolist()) == (("u", "v"), ["7", "8"])
    assert table.lines.tolist() == [2, 4]
    assert read(text, label=None, columns=["v", "U"]).features.tolist() == [[2, 1], [4, 3]]


def test_any_floats_come_back_exactly(read):
    random = np.random.default_rng(0)
    values = random.normal(size=(30, 4)) * 10.0 ** random.integers(-9, 9, (30, 4))
    text = "\n".join(";".join(map(repr, row)) for row in values.tolist())
    for spelled in (text, text.replace(".", ",")):
        np.testing.assert_array_equal(read(spelled, label=None).features, values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u,v,k\n1,2,a\n3,oops,b\n", "table.csv, line 3, column 'v': 'oops' is not"),
        ("1,nan,a\n3,4,b\n", "line 1, column 2: 'nan' is not a finite"),
        ("1,2,a\n3,1_0,b\n", "line 2, column 2"),
        ("1,2,a\n3,,b\n5,6,a\n", "line 2, column 2: the cell is empty"),
        ("1,2,a\n3,4,\n5,6,a\n", "line 2: the label is empty"),
        ("1,2,a\n3,4\n5,6,a\n", "line 2: 2 cells, where most rows have 3"),
        ("1,2,a\n3,4,5,b\n5,6,a\n", "line 2: 4 cells"),
        ("1;2,500;a\n3;4;b\n", "line 1, column 2: '2,500' could hold a decimal mark"),
        (b"1,2,a\n3,4,caf\xe9\n", "line 2: not UTF-8"),
        ("u,v,k\n", "no rows of numbers"),
        ("", "no rows"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(read, text, message):
    with pytest.raises(ShapefilterError, match=message):
        read(text)


def test_the_decimal_mark_can_be_given(read):
    assert read("1;2,500;a\n3;4;b\n", decimal=",").features[0, 1] == 2.5
    assert read("1;2,500;a\n3;4;b\n", decimal=".").features[0, 1] == 2500


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(cells, "MAX_TEXT_BYTES", 5)
    with pytest.raises(ShapefilterError, match="over the limit"):
        read("1,2,a\n3,4,b\n")


@pytest.mark.parametrize("name", ["id", "ID", "sample_id", "Patient ID", "userId", "index", "Row"])
@pytest.mark.parametrize("place", range(4))
def test_an_identifier_is_left_out_wherever_it_stands(read, name, place):
    columns = [["width", 1, 3, 5], ["acid", 2, 4, 7], ["grade", 0, 1, 0]]
    columns.insert(place, [name, 11, 15, 12])
    table = read("\n".join(",".join(map(str, row)) for row in zip(*columns, strict=True)))
    assert (table.columns, table.identifiers) == (("width", "acid"), (name,))
    assert table.labels.tolist() == ["0", "1", "0"]


def test_names_that_only_look_like_identifiers(read):
    text = "u,index,shop_id,class_id\n1,1.5,7,0\n2,1.3,7,1\n3,1.4,8,0\n4,1.6,8,1\n"
    table = read(text)
    assert (table.columns, table.identifiers) == (("u", "index"), ("shop_id",))
    assert table.labels.tolist() == list("0101")
    assert read(text, columns=["shop_id"]).features.ravel().tolist() == [7, 7, 8, 8]


def test_a_feature_that_counts_the_rows_is_pointed_out(read):
    with pytest.warns(UserWarning, match=r"column 2 counts the rows.*ignore to \[1\]"):
        read("".join(f"0.5,{row},{'ab'[row > 5]}\n" for row in range(12)))


@pytest.mark.parametrize(
    ("typed", "meant", "message"),
    [
        ("Good good Good good good bad", "good good good good good bad", "read as one"),
        ("No no no yes yes. yes", "no no no yes yes yes", "read as one"),
        ("1 1.0 1 10 0 0.0 0", "1 1 1 10 0 0 0", "read as one"),
        ("AA Aa aa aa", "AA Aa aa aa", "differ in case"),
    ],
)
def test_spellings_of_one_label_are_one_class(read, typed, meant, message):
    with pytest.warns(UserWarning, match=message):
        table = read("u,label\n" + "".join(f"0.5,{label}\n" for label in typed.split()))
    assert table.labels.tolist() == meant.split()
