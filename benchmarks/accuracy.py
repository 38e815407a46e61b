"""The accuracy tables of docs/accuracy.md, and the false accepts of calibrated models."""

import tempfile
import warnings
from pathlib import Path

import numpy as np

import eigenfaces
from benchmarks.data import fashion, public
from benchmarks.measure import show
from benchmarks.peers import peers
from eigenfaces import LoadOptions
from eigenfaces.data.labels.classes import rank_in_class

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
        ("eigenfaces", "local", "fusion", "fisher-vectors"),
    )
    results = eigenfaces.evaluate(small, chosen, "first:5", degrade="noise:0,10,20,30,50").results
    rates = np.reshape([f"{100 * result.accuracy:.1f}" for result in results], (len(chosen), -1))
    rows = [[name, *own] for name, own in zip(chosen, rates, strict=True)]
    show("ORL at 46x56, first 5, by the probes' noise", ["sd", "0", "10", "20", "30", "50"], rows)
    _enrolling("fusion")
    _thresholds(orl, "fusion")
    _forgetting(orl)


def fisher_vectors():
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
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model"
        eigenfaces.save_model(eigenfaces.train(orl, "fisher-vectors"), path)
        show("ORL's model", ["MB"], [[f"{path.stat().st_size / 1e6:.1f}"]])
    _enrolling("fisher-vectors")
    is_first = np.arange(400) % 10 == 0
    model = eigenfaces.train(orl[is_first][:5], "fisher-vectors").enroll(orl[is_first][5:])
    accuracy = f"{100 * model.score(orl[~is_first]):.1f}"
    show("ORL, first 1: trained on 5, with 35 enrolled", ["accuracy"], [[accuracy]])
    _thresholds(orl, "fisher-vectors")


def _enrolling(method):
    options, source = LoadOptions(crop_faces=True, align=True), public("georgia-tech")
    photos = eigenfaces.load(source, crop_faces=True, align=True)
    is_early, is_first = rank_in_class(photos.labels) < 4, photos.targets < "s07"
    later = eigenfaces.train(photos[is_early & is_first], method, options=options).enroll(
        photos[is_early & ~is_first]
    )
    models = {
        "trained on 15": eigenfaces.train(photos[is_early], method),
        "trained on 6, with 9 enrolled": later,
    }
    rows = [[name, f"{100 * model.score(photos[~is_early]):.1f}"] for name, model in models.items()]
    show("Georgia Tech, 4 photos each", ["", "accuracy"], rows)


def _thresholds(orl, method):
    person, is_early = np.arange(400) // 10, np.arange(400) % 10 < 5
    accepted, named = [], []
    for seed in range(20):
        is_enrolled = np.isin(person, np.random.default_rng(seed).permutation(40)[:30])
        model = eigenfaces.train(orl.select(is_enrolled & is_early), method, false_accept=0.05)
        probes, strangers = orl.select(is_enrolled & ~is_early), orl.select(~is_enrolled)
        names = [found.label for found in model.identify(probes)]
        verdicts = [found.verdict for found in model.identify(strangers)]
        accepted.append(100 * verdicts.count("known") / len(strangers))
        named.append(100 * np.mean(np.array(names) == probes.labels))
    rows = [
        [name, *(f"{figure(values):.1f}" for figure in (np.mean, np.min, np.max))]
        for name, values in (("strangers accepted", accepted), ("enrolled probes named", named))
    ]
    show(
        "--false-accept 0.05 over 20 splits of ORL's people, in percent",
        ["", "mean", "least", "most"],
        rows,
    )


def _forgetting(orl):
    model, rows = eigenfaces.train(orl[:250], "fusion", false_accept=0.05), []
    for person in range(1, 11):
        model = model.forget(f"s{person}")
        verdicts = [found.verdict for found in model.identify(orl[250:])]
        rows.append([str(25 - person), f"{100 * verdicts.count('known') / len(verdicts):.1f}"])
    show("--false-accept 0.05, as ORL's people are forgotten", ["left", "strangers accepted"], rows)
