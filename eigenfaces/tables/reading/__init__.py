"""From a file or a DataFrame to a `Grid` of cells, and from a grid to a `Table`."""
