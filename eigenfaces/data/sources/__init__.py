"""The kinds of source. Each lists its images, and decodes those that it is asked for."""
