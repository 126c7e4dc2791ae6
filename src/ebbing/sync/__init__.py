"""One memory on several machines, and one project for a team, through a carried folder."""
