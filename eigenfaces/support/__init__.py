"""What every part needs, and knows nothing of faces: arrays, files, threads and memory."""
