"""An open home, and what a request may do in it: its project, its consent, its slot."""
