"""A model, how it is made, and its file."""
