"""Reading a table of measurements, and explaining its components."""
