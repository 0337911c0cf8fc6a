import pytest
from matplotlib import rc_context

from shapefilter.errors import ShapefilterError
from shapefilter.report.figures import new_figure, save_figure


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.svg", b"<?xml")]
)
def test_the_suffix_picks_the_format(tmp_path, name, start):
    figure, axes = new_figure(panel=(1, 1))
    assert axes.shape == (1, 1)
    save_figure(figure, tmp_path / name)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(ShapefilterError, match="pdf, png, svg"):
        save_figure(new_figure()[0], tmp_path / "a.doc")


def test_users_text_is_drawn_literally(tmp_path):
    name = r"$\nonsense{$ a_b \$"
    with rc_context({"svg.fonttype": "none", "text.usetex": True}):
        figure, axes = new_figure()
        axes[0, 0].set(title=name, ylabel=name, yscale="log")
        axes[0, 0].plot([1, 100], label=name)
        axes[0, 0].set_xticks([0, 1], [name, name])
        axes[0, 0].legend()
        save_figure(figure, tmp_path / "a.svg")
    drawn = (tmp_path / "a.svg").read_text()
    assert drawn.count(f">{name}</text>") == 5
    assert "$</text>" not in drawn.replace(name, ""), "powers of ten are still typeset"
