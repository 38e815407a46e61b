"""From a photo to the placement of a face in it."""
