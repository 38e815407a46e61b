"""Exact, fast PCA of faces, digits and tables: reconstruction, recognition and galleries.

Start with `load`, `fit`, `train` and `evaluate`. Pictures are in `eigenfaces.gallery`.

>>> training, probes = eigenfaces.load("digits").split()
>>> model = eigenfaces.train(training, "eigenfaces", n_components=30)
>>> figure = eigenfaces.gallery.plot_eigenimages(model, cmap="gray")
>>> round(model.score(probes), 1)
1.0
"""

import lazy_loader

__version__ = "0.3.0"

# The names are in __init__.pyi. Each loads on first use, so a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
