"""The kinds of memory that have rules of their own, one file each."""
