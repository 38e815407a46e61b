"""The report in a real browser."""

from dataclasses import replace

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio

import eigenfaces
from eigenfaces.gallery import write_report

LABELS = ("</script><b>", "a$_$b", "<!--", "{{ 7 * 7 }}")
MOVE_K = """k => {
    const [slider, rebuilt] = ["k", "rebuilt"].map((id) => document.getElementById(id));
    const before = rebuilt.toDataURL();
    slider.value = k;
    slider.dispatchEvent(new Event("input"));
    return { isRedrawn: rebuilt.toDataURL() !== before, isDraft: rebuilt.ariaBusy === "true" };
}"""


@pytest.fixture(scope="module")
def people(make_people):
    return replace(make_people(4, 6), labels=tuple(np.repeat(LABELS, 6).tolist()))


@pytest.fixture(scope="module")
def report(people, tmp_path_factory):
    return write_report(
        people, tmp_path_factory.mktemp("report") / "page.html", method="pixels", title="<i>set"
    )


@pytest.mark.parametrize("kind", ["faces", "digits", "colour"])
def test_the_browser_rebuilds_as_python_does(visit, canvas, tmp_path, make_people, digits, kind):
    images = {
        "faces": eigenfaces.load("lfw-subset"),
        "digits": digits.select(slice(200)),
        "colour": make_people(color=True),
    }[kind]
    model, gain = eigenfaces.fit(images), 255 / images.value_range[1]
    page = visit(write_report(images, tmp_path / "page.html", method="pixels"))
    page.select_option("#image", index=7)
    for k in (1, 12):
        page.fill("#k", str(k))
        expected = model.reconstruct(images.select(7), k).pixels[0] * gain
        assert np.abs(canvas(page, "rebuilt") - np.atleast_3d(expected)).mean() < 0.5
        psnr = peak_signal_noise_ratio(images.pixels[7] * gain, expected, data_range=255)
        assert float(page.inner_text("#psnr").split()[0]) == pytest.approx(psnr, abs=0.15)


@pytest.mark.parametrize("color", [False, True])
def test_the_browser_warps_as_python_does(
    visit, canvas, tmp_path, bent_faces, warped_report, write_images, color
):
    images = bent_faces(color=color)
    model = eigenfaces.fit(images, 6, warp=True)
    page = visit(warped_report(color=color))
    assert "Shape and texture" in page.inner_text("body")
    page.select_option("#image", index=7)
    assert page.evaluate(MOVE_K, 3) == {"isRedrawn": True, "isDraft": True}
    page.wait_for_selector("#rebuilt[aria-busy=false]")
    expected = model.reconstruct(images.select(7), 3).pixels[0]
    assert np.abs(canvas(page, "rebuilt") - np.atleast_3d(expected)).mean() < 0.5

    page.get_by_label("PC2", exact=True).press("End")
    expected = model.render([[0, 3]], whiten=True).pixels[0]
    assert np.abs(canvas(page, "sculpted") - np.atleast_3d(expected)).mean() < 0.5

    visitor = bent_faces(1, 1, color).pixels[0]
    page.fill("#k", "6")
    page.set_input_files("#upload", write_images(tmp_path, {"me.png": visitor}) / "me.png")
    page.wait_for_selector("text=me.png is projected")
    assert np.abs(canvas(page, "rebuilt") - np.atleast_3d(visitor)).mean() < 5


def test_sliders_sculpt_from_the_mean_by_keyboard(visit, canvas, report, people):
    page, space = visit(report), eigenfaces.fit(people).space
    assert np.abs(canvas(page, "sculpted")[..., 0] - people.pixels.mean(axis=0)).max() < 0.6
    page.get_by_label("PC2", exact=True).press("End")
    expected = (space.mean + 3 * np.sqrt(space.variances[1]) * space.components[1]).clip(0, 255)
    assert np.abs(canvas(page, "sculpted")[..., 0].ravel() - expected).max() < 1


def test_the_scatter_shows_and_selects_the_image_under_the_pointer(visit, canvas, report, people):
    page, scores = visit(report), eigenfaces.fit(people).project(people)
    page.select_option("#x-axis", index=5)
    page.select_option("#y-axis", index=6)
    index, box = int(scores[:, 5].argmax()), page.locator("#scatter").bounding_box()
    up = (scores[index, 6] - scores[:, 6].min()) / np.ptp(scores[:, 6])
    place = {"x": box["width"] - 14, "y": 14 + (1 - up) * (box["height"] - 28)}
    page.hover("#scatter", position=place)
    assert page.inner_text("#tip-text") == f"{people.labels[index]}: image#{index}"
    page.click("#scatter", position=place)
    assert np.array_equal(canvas(page, "original")[..., 0], people.pixels[index])
    page.press("#scatter", "ArrowLeft")
    assert scores[int(page.input_value("#image")), 5] < scores[index, 5]


def test_a_picture_of_ones_own_is_projected(
    visit, canvas, report, people, make_people, tmp_path, write_images
):
    visitor, page = make_people(seed=3).select(0), visit(report)
    page.set_input_files(
        "#upload", write_images(tmp_path, {"me.png": visitor.pixels[0]}) / "me.png"
    )
    page.wait_for_selector("text=me.png is projected")
    expected = eigenfaces.fit(people).reconstruct(visitor, 20).pixels[0]
    assert np.abs(canvas(page, "rebuilt")[..., 0] - expected).mean() < 1
    page.check("#invert")
    page.wait_for_selector("option:text('me.png (inverted)')", state="attached")
    assert np.array_equal(canvas(page, "original")[..., 0], 255 - visitor.pixels[0])
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["text"], "notes.txt"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }""")
    page.wait_for_selector("text=notes.txt is not a picture")


def test_labels_stay_text(visit, report):
    page = visit(report)
    assert page.inner_text("h1") == "<i>set"
    assert sorted(page.locator("#classes li").all_inner_texts()) == sorted(LABELS)
    assert all(label in page.inner_text("#checkup") for label in LABELS)


def test_it_fits_a_phone_in_the_dark(visit, report):
    page = visit(report, viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 22, 26)"


def test_a_large_set_is_sampled_and_the_page_says_so(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (3500, 4, 4), np.uint8)
    text = write_report(eigenfaces.ImageSet.from_array(noise), tmp_path / "page.html").read_text()
    assert "holds a sample of 3,000" in text


def place_of(page, people, index):
    scores, box = (
        eigenfaces.fit(people).project(people)[:, :2],
        page.locator("#scatter").bounding_box(),
    )
    across, up = (scores[index] - scores.min(axis=0)) / np.ptp(scores, axis=0)
    return {"x": 14 + across * (box["width"] - 28), "y": 14 + (1 - up) * (box["height"] - 28)}


def test_on_a_phone_a_tap_shows_the_image_and_the_axes_are_not_cut(visit, report, people):
    page = visit(report, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    page.tap("#scatter", position=place_of(page, people, 8))
    assert page.inner_text("#tip-text").startswith(people.labels[8])
    assert page.is_visible("#tip-image")
    page.keyboard.press("Escape")
    assert page.is_hidden("#tip")
    assert all(page.locator(axis).bounding_box()["width"] > 200 for axis in ("#x-axis", "#y-axis"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_one_class_can_be_singled_out(visit, report, people):
    page = visit(report)
    page.get_by_role("button", name=people.labels[0]).click()
    page.hover("#scatter", position=place_of(page, people, 8))
    assert page.is_hidden("#tip")
    page.hover("#scatter", position=place_of(page, people, 2))
    assert page.inner_text("#tip-text").startswith(people.labels[0])


def test_forty_classes_have_forty_marks_and_every_mistake_is_there(visit, make_people, tmp_path):
    people = make_people(40, 2)
    page = visit(write_report(people, tmp_path / "page.html", 1, method="eigenfaces"))
    marks = page.eval_on_selector_all("#classes canvas", "all => all.map(one => one.toDataURL())")
    result = eigenfaces.evaluate(people, eigenfaces.Recipe("eigenfaces", 1), "first:1").best
    assert len(set(marks)) == 40
    assert page.inner_text(".score") == f"{result.accuracy:.1%}"
    page.click("summary")
    assert page.locator(".mistakes > div:visible").count() == result.total - result.correct > 12
    assert "stops at 1 of up to 79" in page.inner_text("#rebuild")


def test_swapping_changes_the_visitor_s_picture_in_place(
    visit, canvas, report, people, tmp_path, write_images
):
    page = visit(report)
    page.set_input_files("#upload", write_images(tmp_path, {"me.png": people.pixels[3]}) / "me.png")
    page.wait_for_selector("text=me.png is projected")
    page.check("#invert")
    page.uncheck("#invert")
    assert page.locator("#image option").all_inner_texts()[len(people) :] == ["me.png"]
    assert np.array_equal(canvas(page, "original")[..., 0], people.pixels[3])


def test_every_slider_has_a_name_and_moves_something(visit, canvas, digits, tmp_path):
    page = visit(write_report(digits[:300], tmp_path / "page.html", method="pixels"))
    mean = canvas(page, "sculpted")
    page.locator("#sliders input").last.press("End")
    assert np.abs(canvas(page, "sculpted") - mean).max() >= 4
    page.get_by_role("button", name="Reset").click()
    assert np.array_equal(canvas(page, "sculpted"), mean)
    assert page.get_by_role("slider", name="number of components").count() == 1


@pytest.mark.parametrize("pattern", ["{}.png", "word{}word.png"])
def test_a_folder_with_no_labels_is_called_so(make_people, write_images, tmp_path, pattern):
    names = (pattern.format(n) for n in range(16))
    folder = write_images(tmp_path / "set", dict(zip(names, make_people().pixels, strict=True)))
    text = write_report(folder, tmp_path / "page.html").read_text()
    assert "with no labels" in text
    assert "left out every third image." in text
