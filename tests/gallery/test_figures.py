from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from PIL import Image

import eigenfaces
from eigenfaces import gallery
from eigenfaces.gallery.mosaic import signed

OF_A_MODEL = {"mean", "eigenimages", "eigenimages-grey", "scree", "sweeps", "generated"}
OF_IMAGES = {"samples", "scatter", "thumbnails", "reconstructions", "ladders", "class-means"}


def test_the_gallery_of_a_source(run, faces, tmp_path):
    run("gallery", faces, "--components", 6, "--out", tmp_path / "out")
    assert {path.stem for path in (tmp_path / "out").glob("*.png")} == OF_A_MODEL | OF_IMAGES
    assert len(list((tmp_path / "out/eigenimages").glob("0*.png"))) == 6
    assert Image.open(tmp_path / "out/morph.gif").n_frames > 20


def test_the_gallery_of_a_model_has_its_fisherfaces(run, faces, tmp_path):
    run("train", faces, "--method", "fisherfaces", "--out", tmp_path / "model")
    result = run("gallery", tmp_path / "model", "--format", "pdf", "--out", tmp_path / "out")
    assert {path.stem for path in (tmp_path / "out").glob("*.pdf")} == OF_A_MODEL | {"fisherfaces"}
    assert (tmp_path / "out/fisherfaces.pdf").read_bytes().startswith(b"%PDF")
    assert "--images" in result.err


def test_two_colour_images_are_enough(make_people, tmp_path):
    images = make_people(color=True).select([0, 4])
    assert len(gallery.write_gallery(eigenfaces.fit(images), tmp_path, images)) == 15
    mean = np.asarray(Image.open(tmp_path / "eigenimages/mean.png"))
    assert np.abs(mean - images.pixels.mean(axis=0)).max() <= 0.5


def test_labels_are_drawn_as_they_are_written(make_people, tmp_path):
    labels = ("a$_$b", "_under", "</script><b>", r"back\$lash")
    images = replace(make_people(), labels=tuple(np.repeat(labels, 4).tolist()))
    model, result = eigenfaces.fit(images), eigenfaces.evaluate(images, "pixels", "first:2").best
    analysis = eigenfaces.analyze_table(
        eigenfaces.Table(np.eye(4) * [1, 2, 3, 4], labels, labels, labels)
    )
    figures = [
        gallery.plot_scatter(model, images),
        gallery.plot_samples(images),
        gallery.plot_confusion(result),
        gallery.plot_biplot(analysis),
        gallery.plot_loadings(analysis),
    ]
    for figure in figures:
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            drawn = gallery.save_figure(figure, tmp_path / "figure.svg").read_text()
        assert all(
            f">{label.replace('<', '&lt;').replace('>', '&gt;')}</text>" in drawn
            for label in labels
        )


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_drawing_is_repeatable_and_changes_no_global_state(digits, tmp_path, format):
    before, model = matplotlib.rcParams.copy(), eigenfaces.fit(digits, 5)
    first, second = (
        gallery.save_figure(gallery.plot_scree(model.space), tmp_path / f"{n}.{format}")
        for n in "ab"
    )
    assert first.read_bytes() == second.read_bytes()
    assert matplotlib.rcParams.copy() == before


def test_zero_is_the_middle_of_an_eigenimages_scale():
    negative, zero, positive = signed(np.array([[-0.2, 0, 1]]))[0].astype(int)
    assert zero.min() > 240
    assert negative[2] > negative[0]
    assert positive[0] > positive[2]


def test_a_morph_runs_from_one_image_to_the_other(make_people):
    people = make_people()
    frames = gallery.morph(eigenfaces.fit(people), people, 2, 9)
    assert np.array_equal(frames[[0, -1]], people.pixels[[2, 9]])


def test_written_images_stay_in_their_folder_and_never_collide(tmp_path):
    writer, picture = gallery.ImageWriter(tmp_path / "out"), np.zeros((2, 2), np.uint8)
    paths = [
        writer.write(name, picture)
        for name in ("a/1.png", "a/1.jpg", "A/1.pgm", "../../x", "/etc/x")
    ]
    assert len({str(path).lower() for path in paths}) == 5
    assert all(path.resolve().is_relative_to(tmp_path / "out") for path in paths)


def test_reconstructions_of_a_complete_model_show_some_loss():
    figure = gallery.plot_reconstructions(eigenfaces.fit("digits"), "digits")
    assert "k = 29" in [text.get_text() for text in figure.axes[0].texts]
