"""A model, how it is made, and its file."""

# Pickles name the class by this path.
from eigenfaces.model.model import Model as Model
