"""Reading and steering what sleep has learned, one file a subject."""
