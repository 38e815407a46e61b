"""The accuracy tables of docs/accuracy.md."""

import warnings

import numpy as np

import eigenfaces
from benchmarks.data import fashion, public
from benchmarks.measure import show
from benchmarks.peers import peers

# The lights within 12 degrees of the camera's axis.
FRONTAL_LIGHT = "train:*A?00[05]E?[01]0*,*A?010E?00*"
KINDS = ("Eigen", "Fisher", "LBPH", "SVC")
CLASSICS = (
    "pixels",
    "eigenfaces",
    "fisherfaces",
    "2dpca",
    "laplacianfaces",
    "crc",
    "kernel-pca",
    "nmf",
    "ica",
    "svm",
    "lbph",
    "subspace",
    "local",
    "fusion",
    "fisher-vectors",
    "combined",
)


def _photos(name):
    return eigenfaces.load(public(name), crop_faces=True, align=True)


def _experiments():
    """Each one's title, images, arguments, and the peers that finish within minutes."""
    orl, digits = eigenfaces.load(public("orl")), eigenfaces.load("digits")
    mnist = {"test": public("mnist/t10k-images-idx3-ubyte.gz")}
    yield "ORL, first 5", orl, {"protocol": "first:5"}, KINDS
    yield "ORL, first 1", orl, {"protocol": "first:1"}, KINDS
    yield "AR, first 1", eigenfaces.load(public("ar.npz")), {"protocol": "first:1"}, KINDS
    yield "Yale, leave one out", public("yale"), {"protocol": "loo"}, ()
    yield (
        "The same at 80x61",
        eigenfaces.load(public("yale"), size="80x61"),
        {"protocol": "loo"},
        KINDS,
    )
    yield (
        "Yale B, frontal light trains",
        eigenfaces.load(public("yale-b.zip")),
        {"protocol": FRONTAL_LIGHT},
        KINDS,
    )
    yield "Georgia Tech, first 7, aligned", _photos("georgia-tech"), {"protocol": "first:7"}, KINDS
    yield (
        "LFW's seven people, kfold:4, aligned",
        _photos("lfw/seven.zip"),
        {"protocol": "kfold:4"},
        (),
    )
    yield "digits, first 898", digits[:898], {"test": digits[898:]}, KINDS
    yield "MNIST, 5,000", eigenfaces.load(public("mnist/mnist_5k.csv.gz")), mnist, ("SVC",)
    yield "MNIST, 60,000", public("mnist/train-images-idx3-ubyte.gz"), mnist, ()
    yield "Fashion-MNIST", fashion(), {"test": fashion("t10k")}, ()


def run():
    # scikit-learn takes one image a class for a regression.
    warnings.filterwarnings("ignore", "The number of unique classes")
    warnings.simplefilter("ignore", eigenfaces.EigenfacesWarning)
    rows = []
    for title, images, arguments, kinds in _experiments():
        methods = {"auto": "auto", **(peers(images, kinds) if kinds else {})}
        auto, *others = eigenfaces.evaluate(images, methods, **arguments).results
        cells = [f"{100 * auto.accuracy:.2f}", f"`{auto.chosen[0]}`"]
        rows.append([title, *cells, *(_best(others, kind) for kind in KINDS)])
    show(
        "Accuracy in percent; peers on plain / Tan-Triggs input",
        ["protocol", "auto", "it chose", *KINDS],
        rows,
    )


def _best(results, kind):
    own = [result for result in results if result.name.startswith(kind)]
    by_input = (
        [r.accuracy for r in own if ("Tan" in r.name) == evened] for evened in (False, True)
    )
    return " / ".join(f"{100 * max(scores):.1f}" for scores in by_input if scores)


def methods():
    warnings.simplefilter("ignore", eigenfaces.EigenfacesWarning)
    orl = eigenfaces.load(public("orl"))
    results = eigenfaces.evaluate(orl, CLASSICS, "first:5").results
    show("ORL, first 5", CLASSICS, [[f"{100 * result.accuracy:.1f}" for result in results]])
    small, chosen = (
        eigenfaces.load(orl, size="46x56"),
        ("eigenfaces", "local", "fusion", "fisher-vectors", "combined"),
    )
    results = eigenfaces.evaluate(small, chosen, "first:5", degrade="noise:0,10,20,30,50").results
    rates = np.reshape([f"{100 * result.accuracy:.1f}" for result in results], (len(chosen), -1))
    rows = [[name, *own] for name, own in zip(chosen, rates, strict=True)]
    show("ORL at 46x56, first 5, by the probes' noise", ["sd", "0", "10", "20", "30", "50"], rows)


def combined():
    warnings.simplefilter("ignore", eigenfaces.EigenfacesWarning)
    orl, compared, rows = eigenfaces.load(public("orl")), ("fusion", "fisher-vectors", "auto"), []
    for title, images, protocol in (
        ("LFW's seven people, first 3, aligned", _photos("lfw/seven.zip"), "first:3"),
        ("UMIST, first 6", public("umist.npz"), "first:6"),
        ("ORL, first 1", orl, "first:1"),
        ("AR, first 1", public("ar.npz"), "first:1"),
        ("Yale B, frontal light trains", public("yale-b.zip"), FRONTAL_LIGHT),
    ):
        results = eigenfaces.evaluate(images, compared, protocol).results
        rows.append([title, *(f"{100 * result.accuracy:.1f}" for result in results)])
    show("Accuracy in percent", ["protocol", *compared], rows)
