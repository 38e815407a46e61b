"""Exact, fast PCA of faces, digits and tables: reconstruction, recognition and galleries.

Start with `load`, `fit`, `train` and `evaluate`. Pictures are in `eigenfaces.gallery`.

>>> training, probes = eigenfaces.load("digits").split()
>>> model = eigenfaces.train(training, "eigenfaces", n_components=30)
>>> figure = eigenfaces.gallery.plot_eigenimages(model, cmap="gray")
>>> round(model.score(probes), 1)
1.0
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenfaces import _moved

__version__ = "0.3.0"
_moved.keep_old_paths()

# Each name loads its module on first use, so a command pays only for what it needs.
_HOMES = {
    "Checkup": "discovery.checkup",
    "inspect": "discovery.checkup",
    "find_outliers": "discovery.outliers",
    "Outliers": "discovery.outliers",
    "find_groups": "discovery.groups",
    "Groups": "discovery.groups",
    "separate": "discovery.separation",
    "Separation": "discovery.separation",
    "robust_pca": "pca.robust",
    "ImageSet": "data.imageset",
    "LoadOptions": "data.options",
    "load": "data.loading",
    "Table": "tables.table",
    "load_table": "tables.loading",
    "EigenfacesError": "errors",
    "EigenfacesWarning": "errors",
    "evaluate": "evaluation.experiment",
    "evaluate_pairs": "evaluation.pairs.experiment",
    "PairExperiment": "evaluation.pairs.results",
    "Experiment": "evaluation.comparison",
    "Result": "evaluation.results",
    "replay": "evaluation.replay.running",
    "Replay": "evaluation.replay.running",
    "Model": "model.model",
    "load_model": "model.file",
    "save_model": "model.file",
    "update_model": "model.file",
    "fit_pca": "pca.fit",
    "RunningPCA": "pca.running",
    "Subspace": "pca.subspace",
    "nearest": "recognition.neighbours",
    "Recipe": "recognition.recipe",
    "Recognizer": "recognition.recognizer",
    "Quality": "reconstruction.quality",
    "average": "stimuli.averaging",
    "morph": "stimuli.morphing",
    "Stimuli": "stimuli.result",
    "transform": "stimuli.transforming",
    "TableModel": "tables.model",
    "TableAnalysis": "tables.analysis",
    "analyze_table": "tables.analysis",
    "fit": "model.training",
    "train": "model.training",
}

if TYPE_CHECKING:
    from eigenfaces.data.imageset import ImageSet as ImageSet
    from eigenfaces.data.loading import load as load
    from eigenfaces.data.options import LoadOptions as LoadOptions
    from eigenfaces.discovery.checkup import Checkup as Checkup
    from eigenfaces.discovery.checkup import inspect as inspect
    from eigenfaces.discovery.groups import Groups as Groups
    from eigenfaces.discovery.groups import find_groups as find_groups
    from eigenfaces.discovery.outliers import Outliers as Outliers
    from eigenfaces.discovery.outliers import find_outliers as find_outliers
    from eigenfaces.discovery.separation import Separation as Separation
    from eigenfaces.discovery.separation import separate as separate
    from eigenfaces.errors import EigenfacesError as EigenfacesError
    from eigenfaces.errors import EigenfacesWarning as EigenfacesWarning
    from eigenfaces.evaluation.comparison import Experiment as Experiment
    from eigenfaces.evaluation.experiment import evaluate as evaluate
    from eigenfaces.evaluation.pairs.experiment import evaluate_pairs as evaluate_pairs
    from eigenfaces.evaluation.pairs.results import PairExperiment as PairExperiment
    from eigenfaces.evaluation.replay.running import Replay as Replay
    from eigenfaces.evaluation.replay.running import replay as replay
    from eigenfaces.evaluation.results import Result as Result
    from eigenfaces.model.file import load_model as load_model
    from eigenfaces.model.file import save_model as save_model
    from eigenfaces.model.file import update_model as update_model
    from eigenfaces.model.model import Model as Model
    from eigenfaces.model.training import fit as fit
    from eigenfaces.model.training import train as train
    from eigenfaces.pca.fit import fit_pca as fit_pca
    from eigenfaces.pca.robust import robust_pca as robust_pca
    from eigenfaces.pca.running import RunningPCA as RunningPCA
    from eigenfaces.pca.subspace import Subspace as Subspace
    from eigenfaces.recognition.neighbours import nearest as nearest
    from eigenfaces.recognition.recipe import Recipe as Recipe
    from eigenfaces.recognition.recognizer import Recognizer as Recognizer
    from eigenfaces.reconstruction.quality import Quality as Quality
    from eigenfaces.stimuli.averaging import average as average
    from eigenfaces.stimuli.morphing import morph as morph
    from eigenfaces.stimuli.result import Stimuli as Stimuli
    from eigenfaces.stimuli.transforming import transform as transform
    from eigenfaces.tables.analysis import TableAnalysis as TableAnalysis
    from eigenfaces.tables.analysis import analyze_table as analyze_table
    from eigenfaces.tables.loading import load_table as load_table
    from eigenfaces.tables.model import TableModel as TableModel
    from eigenfaces.tables.table import Table as Table
else:
    __all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("estimators", "gallery"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__", "estimators", "gallery"]
