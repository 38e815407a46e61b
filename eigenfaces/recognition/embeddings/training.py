"""The embedding of the methods that are plain PCA up to their matcher."""

from eigenfaces.recognition.embeddings.embedding import Learned, Training, on_axes


def principal_scores(training: Training) -> Learned:
    """The features' scores on their principal components."""
    space = training.principal()
    return Learned(on_axes(space, space.components), space.n_components)
