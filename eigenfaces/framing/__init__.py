"""Where the face lies in a photo, and cutting it out."""
