"""Run every benchmark, or those named: python -m benchmarks pca nearest"""

import platform
import sys
from importlib.metadata import version

from benchmarks import (
    accuracy,
    commands,
    loading,
    pca,
    quality,
    recognition,
    sizes,
    streaming,
    waiting,
)
from benchmarks.measure import product_rate
from eigenfaces.support.parallel import thread_count

SECTIONS = {
    "pca": pca.fits,
    "nearest": pca.neighbours,
    "commands": commands.run,
    "finding": waiting.finding,
    "experiments": waiting.experiments,
    "gallery": waiting.gallery,
    "sizes": sizes.run,
    "many": sizes.many,
    "streaming": streaming.run,
    "loading": loading.run,
    "quality": quality.run,
    "recognition": recognition.run,
    "accuracy": accuracy.run,
}
LIBRARIES = ("numpy", "scikit-learn", "faiss-cpu", "opencv-contrib-python-headless", "dask-ml")

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(SECTIONS)}")
print(f"{platform.machine()}, {thread_count()} threads, {product_rate() / 1e9:.0f} float32 GFLOP/s")
print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
for name in sys.argv[1:] or SECTIONS:
    SECTIONS[name]()
