"""From images to features. Saved models depend on every value."""
