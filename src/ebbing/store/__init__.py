"""The encrypted databases, and the index in RAM that follows them."""
