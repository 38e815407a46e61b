"""Recognising images: describe them, embed the features, match them, and apply a threshold."""
