"""Finding the nearest vectors in an index outside this process, in place of a scan in RAM."""
