"""From features to the points that are matched."""
