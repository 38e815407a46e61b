"""The warp's gain on real faces. The whole sets are in benchmarks/warp.py."""

import numpy as np

import eigenfaces


def test_new_images_of_orls_people_are_rebuilt_better(orl_halves):
    training, test = orl_halves
    quality = eigenfaces.fit(training[:50], 20, warp=True).quality(test[:50:5], 20)
    assert quality.psnr.mean() > quality.plain.psnr.mean() + 2
    assert quality.ssim.mean() > quality.plain.ssim.mean() + 0.1


def test_from_one_photo_each_shape_free_names_more_than_eigenfaces(orl):
    first, others = orl[:200:10], orl[:200][np.arange(200) % 5 == 3]
    warped, plain = (eigenfaces.train(first, method) for method in ("shape-free", "eigenfaces"))
    assert warped.score(others) >= max(0.78, plain.score(others) + 0.04)
