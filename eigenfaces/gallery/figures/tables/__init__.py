"""Charts of a table's components."""
