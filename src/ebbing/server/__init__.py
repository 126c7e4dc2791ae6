"""The daemon: one for each home, holding the model and the index."""
