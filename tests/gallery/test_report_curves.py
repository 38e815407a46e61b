"""The report's charts, read off the page as a visitor reads them."""

import numpy as np
import pytest
from skimage.metrics import structural_similarity
from sklearn.decomposition import PCA

import eigenfaces
from eigenfaces.gallery import write_report
from eigenfaces.gallery.report.curves import measure_curves

READ_CHART = """title => {
    const chart = [...document.querySelectorAll(".chart")]
        .find((figure) => figure.firstElementChild.textContent === title);
    const ticks = (selector, axis) => [...chart.querySelectorAll(selector)]
        .map((text) => [parseFloat(text.getAttribute(axis)), Number(text.textContent)]);
    return {
        across: ticks("text[dy='1.4em']", "x"),
        up: ticks("text[text-anchor=end]", "y").reverse(),
        line: [...chart.querySelector("polyline").points].map(({ x, y }) => [x, y]),
    };
}"""


def first_line(page, title):
    """The k and the value of each corner of a chart's first line, by the numbers on its axes."""
    chart = page.evaluate(READ_CHART, title)
    xs, ys = np.transpose(chart["line"])
    return np.interp(xs, *np.transpose(chart["across"])), np.interp(ys, *np.transpose(chart["up"]))


def rebuilt_by_scikit_learn(pixels, counts, white):
    rows = pixels.reshape(len(pixels), -1).astype(float)
    pca = PCA(svd_solver="full").fit(rows)
    scores = pca.transform(rows)
    for k in counts:
        rebuilt = pca.mean_ + scores[:, :k] @ pca.components_[:k]
        yield rebuilt.clip(0, white).reshape(pixels.shape)


def mean_psnr(pixels, counts, white):
    copies = rebuilt_by_scikit_learn(pixels, counts, white)
    errors = np.array([np.square(copy - pixels).mean(axis=(1, 2)) for copy in copies])
    return 10 * np.log10(white**2 / errors).mean(axis=1)


def test_every_chart_is_true_at_every_k(visit, digits, tmp_path):
    pixels = digits.pixels[:60].astype(float)
    images = eigenfaces.ImageSet.from_array(pixels / 16)
    page = visit(write_report(images, tmp_path / "page.html"))
    # 40 images train, so 39 components rebuild them exactly.
    training, counts = pixels[np.arange(60) % 3 < 2], np.arange(1, 39)
    shares = 100 * PCA(38, svd_solver="full").fit(pixels.reshape(60, -1)).explained_variance_ratio_
    similarities = [
        structural_similarity(training, copy, data_range=16, channel_axis=0)
        for copy in rebuilt_by_scikit_learn(training, counts, 16)
    ]
    for title, expected, tolerance in (
        ("Share of the variance, %", shares, 0.02),
        ("Cumulative share, %", shares.cumsum(), 0.05),
        ("PSNR, dB", mean_psnr(training, counts, 16), 0.05),
        ("SSIM", similarities, 0.001),
    ):
        assert np.interp(counts, *first_line(page, title)) == pytest.approx(expected, abs=tolerance)
    assert first_line(page, "PSNR, dB")[0][-1] == pytest.approx(38, abs=0.01)
    assert "first happens at k = 39" in page.inner_text("#curves")


def test_a_large_set_is_measured_at_few_counts_and_is_true_between_them(digits):
    pixels = np.kron(digits.pixels[:400], np.ones((4, 4))) / 16
    images = eigenfaces.ImageSet.from_array(pixels)
    curves = measure_curves(eigenfaces.fit(images), images)
    (psnr,) = curves.lines["psnr"].values()
    counts = np.arange(1, curves.first_exact_count)
    # Enlarging each pixel changes no mean squared error.
    expected = mean_psnr(digits.pixels[:400], counts, 16)
    assert np.interp(counts, curves.counts, psnr) == pytest.approx(expected, abs=0.4)
    assert expected[-1] > 50
    assert len(curves.counts) < 35
