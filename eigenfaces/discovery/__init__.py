"""What needs no labels, or doubts them: odd images, groups and misfiled photos."""
