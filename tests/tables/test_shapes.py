"""Awkward tables through the whole command, and its plots."""

import numpy as np
import pytest

from eigenfaces import analyze_table, gallery

RANDOM = np.random.default_rng(0)
AWKWARD = {
    "a constant column": np.column_stack([RANDOM.normal(size=(12, 3)), np.full(12, 0.1)]),
    "more columns than rows": RANDOM.normal(size=(8, 21)),
    "three rows": RANDOM.normal(size=(3, 4)),
    "two rows": RANDOM.normal(size=(2, 4)),
    "a repeated column": RANDOM.normal(size=(12, 2)).repeat(2, axis=1),
}
PLANES = (gallery.plot_table_scatter, gallery.plot_biplot, gallery.plot_correlation_circle)


@pytest.fixture
def written(tmp_path):
    def write(values):
        header = ",".join(f"c{at}" for at in range(values.shape[1]))
        np.savetxt(tmp_path / "t.csv", values, delimiter=",", header=header, comments="")
        return tmp_path / "t.csv"

    return write


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_table_gets_a_result(run, written, tmp_path, name):
    values = AWKWARD[name]
    arguments = ("table", written(values), "--standardize", "--rotate", "varimax")
    assert "nan" not in run(*arguments).out
    result = run(*arguments, "--json", "--out", tmp_path / "out", "--format", "svg").json
    varying = values[:, np.ptp(values, axis=0) > 0]
    expected = np.linalg.eigvalsh(np.corrcoef(varying.T))[::-1]
    assert np.allclose(result["variances"], expected[expected > 1e-9])
    assert np.allclose(np.sum(result["row_contributions"], axis=0), 1)


def test_a_table_that_never_varies_is_refused(run, written):
    assert "error" in run("table", written(np.ones((5, 3))), status=1).err


@pytest.mark.parametrize("plot", PLANES)
def test_any_two_components_can_be_the_axes(plot):
    analysis = analyze_table(AWKWARD["more columns than rows"])
    axes = plot(analysis, axes=(3, 1)).axes[0]
    assert axes.get_xlabel().startswith("PC3") and axes.get_ylabel().startswith("PC1")
    shown = analysis.correlations.T if plot is gallery.plot_correlation_circle else analysis.scores
    assert np.allclose(axes.collections[0].get_offsets(), shown[:, [2, 0]])


def test_the_axes_reach_every_plot_and_the_terminal_stays_short(run, written, tmp_path):
    path = written(RANDOM.normal(size=(70, 45)))
    said = run("table", path, "--axes", "1,12", "--out", tmp_path / "out", "--format", "svg").out
    assert len(said.splitlines()) < 60
    for name in ("scatter", "biplot", "circle", "contributions", "loadings"):
        assert "PC12" in (tmp_path / "out" / f"{name}.svg").read_text()


@pytest.mark.parametrize(("axes", "status"), [("1,9", 1), ("2,2", 1), ("0,1", 1), ("1", 2)])
def test_impossible_axes_are_refused(run, written, axes, status):
    refusal = run("table", written(AWKWARD["three rows"]), "--axes", axes, status=status)
    assert "--axes" in refusal.err and not refusal.out


def test_a_long_table_is_drawn_as_a_sample_with_its_outermost_rows():
    values = np.random.default_rng(1).normal(size=(30_000, 3))
    values[12_345] = [40, 0, 0]
    axes = gallery.plot_table_scatter(analyze_table(values)).axes[0]
    points = axes.collections[0].get_offsets()
    assert len(points) < 10_000 and np.abs(points).max() > 39
    assert "of 30,000 rows" in axes.get_title() and len(axes.texts) <= 6


def test_the_centre_of_rows_without_a_label_is_named(run, tmp_path):
    (tmp_path / "t.csv").write_text("a,kind\n1,x\n3,x\n5,\n7,\n")
    said = run("table", tmp_path / "t.csv", "--label", "kind").out
    assert ["(empty)", "2"] in [line.split() for line in said.splitlines()]
