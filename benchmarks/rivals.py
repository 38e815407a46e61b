"""Each library's PCA, giving the k leading variances, and its search, as its users call them."""

import numpy as np


def eigenfaces(rows, k):
    from eigenfaces import fit_pca

    return fit_pca(rows, k).variances


def textbook(rows, k):
    """`eigh` of the Gram or the covariance matrix, whichever is smaller."""
    centred = rows - rows.mean(axis=0)
    is_wide = len(rows) < rows.shape[1]
    values, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    values, components = values[::-1][:k], vectors.T[::-1][:k]
    if is_wide:
        components = (components / np.sqrt(values)[:, None]) @ centred
    return values / (len(rows) - 1)


def sklearn(rows, k):
    from sklearn.decomposition import PCA

    return PCA(k).fit(rows).explained_variance_


def incremental(rows, k):
    from sklearn.decomposition import IncrementalPCA

    return IncrementalPCA(k).fit(rows).explained_variance_


def faiss(rows, k):
    import faiss

    pca = faiss.PCAMatrix(rows.shape[1], k)
    pca.train(rows)
    values = faiss.vector_to_array(pca.eigenvalues)[:k]
    return values / (len(rows) - 1)


def opencv(rows, k):
    import cv2

    return cv2.PCACompute2(rows, None, maxComponents=k)[2].ravel() * len(rows) / (len(rows) - 1)


def dask_ml(rows, k):
    import dask.array
    from dask_ml.decomposition import PCA

    return PCA(k).fit(dask.array.from_array(rows, (10_000, -1))).explained_variance_


def nearest(references, probes, k):
    from eigenfaces import nearest

    return nearest(references, probes, k)[1]


def flat_index(references, probes, k):
    import faiss

    index = faiss.IndexFlatL2(references.shape[1])
    index.add(references)
    return index.search(probes, k)[1]


def sklearn_neighbours(references, probes, k):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=k).fit(references).kneighbors(probes)[1]


# A rival that needs floats gets them ready made: the conversion is not timed.
FITS = {
    "eigenfaces": (eigenfaces, np.uint8),
    "NumPy eigh": (textbook, np.float64),
    "NumPy eigh on float32": (textbook, np.float32),
    "scikit-learn": (sklearn, np.uint8),
    "scikit-learn on float32": (sklearn, np.float32),
    "IncrementalPCA": (incremental, np.uint8),
    "faiss": (faiss, np.float32),
    "OpenCV": (opencv, np.float32),
    "dask-ml": (dask_ml, np.float32),
}


SEARCHES = {
    "eigenfaces.nearest": (nearest, np.float64),
    "faiss flat index": (flat_index, np.float32),
    "scikit-learn's search": (sklearn_neighbours, np.float64),
}
RIVALS = FITS | SEARCHES
