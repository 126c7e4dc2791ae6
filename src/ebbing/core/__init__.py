"""Plain values and the files of a home: what every other package builds on."""
