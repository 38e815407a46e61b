"""Make the vocabulary of the method `combined`: python -m scripts.make_vocabulary OUT.npz

It is learned from images that come with scikit-image: NASA's portrait of Eileen Collins, and half
of the 100 small, unnamed faces of `lfw-subset`. Saved models depend on every value of the file in
the package, and another machine rounds differently. So a vocabulary made anew needs a new method.
"""

import sys

import numpy as np
from skimage.data import astronaut, lfw_subset

from eigenfaces.framing.placement import Placement, cut_out
from eigenfaces.imaging.resampling import grey
from eigenfaces.recognition.descriptors.fisher_vectors import PatchVocabulary

FACE = Placement(x=223, y=116, width=99, height=99, angle=3, photo=(512, 512))
VIEWS = 50


def views_of_the_face():
    """Crops that are shifted, scaled and turned as those of a set of photos are."""
    portrait, random = grey(astronaut()), np.random.default_rng(0)
    for _ in range(VIEWS):
        shift = complex(*random.normal(0, 0.04, 2))
        zoom = random.uniform(0.85, 1.3) * np.exp(1j * random.normal(0, 0.15))
        yield cut_out(portrait, FACE.moved(shift, zoom), (96, 96)) / np.float32(255)


if __name__ == "__main__":
    pairs = zip(views_of_the_face(), np.float32(lfw_subset()[:VIEWS]), strict=True)
    images = [image for pair in pairs for image in pair]
    np.savez(sys.argv[1], **PatchVocabulary.learn(images.__getitem__, len(images)).arrays())
