"""Other memory tools, run on the same cases with the same embedding model.

`launch` and `environments` run beside the benchmark. The other modules run inside a peer's own
environment, where Ebbing is not installed.
"""
