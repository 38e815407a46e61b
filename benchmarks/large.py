"""The two large experiments, each as a whole command beside a peer's time."""

import json
import tempfile
import zipfile
from functools import partial

from benchmarks.data import public
from benchmarks.measure import MAIN, PEAK_REPORT, python, race, show_race
from benchmarks.waiting import HAAR

_SVC = """
import gzip, sys
import numpy as np
from sklearn.svm import SVC
def read(part):
    files = (f"{sys.argv[1]}/{part}-{kind}-ubyte.gz" for kind in ("images-idx3", "labels-idx1"))
    X, y = (np.frombuffer(gzip.open(path).read(), np.uint8) for path in files)
    return X[16:].reshape(-1, 784) / 255, y[8:]
print(f"{SVC().fit(*read('train')).score(*read('t10k')):.2%}")
"""


def _evaluate(*arguments):
    output = python(PEAK_REPORT + MAIN, "evaluate", *arguments, "--json")
    first = json.JSONDecoder().raw_decode(output)[0]["results"][0]
    area = f", ROC area {first['auc']:.3f}" if "auc" in first else ""
    return f"{first['accuracy']:.2%}{area}, {int(output.split()[-1]) / 1e6:,.0f} MB"


def _show(title, rivals):
    timings = race(rivals, rounds=1)
    show_race(title, timings, result={name: own.value.strip() for name, own in timings.items()})


def lfw():
    pairs = [
        "--pairs",
        public("lfw/pairsDevTest.txt"),
        "--train-pairs",
        public("lfw/pairsDevTrain.txt"),
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(public("lfw/view1.zip")) as archive,
    ):
        archive.extractall(folder)
        # Every method gets the same aligned crops.
        arguments = [folder, *pairs, "--box=65,70,120,120", "--align"]
        rivals = {
            **{
                f"evaluate --method {method}": partial(_evaluate, *arguments, "--method", method)
                for method in ("auto", "fusion", "lbph", "eigenfaces")
            },
            "OpenCV Haar script, scanning only": lambda: python(HAAR, folder),
        }
        _show("Whole command: LFW's development pairs", rivals)


def mnist():
    training, test = (public(f"mnist/{part}-images-idx3-ubyte.gz") for part in ("train", "t10k"))
    rivals = {
        "eigenfaces evaluate": lambda: _evaluate(training, "--test", test),
        "scikit-learn SVC script": lambda: python(_SVC, public("mnist")),
    }
    _show("Whole command: MNIST, 60,000 and 10,000", rivals)
