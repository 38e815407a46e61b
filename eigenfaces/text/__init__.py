"""Rows, numbers and names in text files, for tables, labels and pixels alike."""
