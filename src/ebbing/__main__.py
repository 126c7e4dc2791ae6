"""`python -m ebbing` is the `ebbing` command."""

from ebbing.cli import main

main()
