"""From a file's bytes to arrays, or to the files inside it."""
