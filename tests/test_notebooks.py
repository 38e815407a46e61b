from dataclasses import replace

import eigenfaces
from eigenfaces import gallery


def test_values_have_short_reprs_and_show_themselves_safely(make_people):
    images = replace(make_people(), labels=("<b>",) * 8 + ("x",) * 8)
    model = eigenfaces.train(images, "pixels")
    table = eigenfaces.Table([[1, 2], [3, 5]], ("<b>", "y"), ("<b>", "z"))
    shown = {
        "<img": [images, model],
        "<table": [
            model.space,
            model.quality(images),
            eigenfaces.evaluate(images, "pixels"),
            eigenfaces.inspect(images),
            table,
            eigenfaces.analyze_table(table),
        ],
    }
    for tag, values in shown.items():
        for value in values:
            assert len(repr(value)) < 100
            assert tag in value._repr_html_()
            assert "<b>" not in value._repr_html_()
    assert repr(images) == "ImageSet(16 images, 20x24 grey, 2 classes)"
    assert gallery.plot_mean(model)._repr_png_().startswith(b"\x89PNG")
