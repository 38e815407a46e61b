"""Rows, cells and numbers of text files, for tables, labels and pixels alike."""
