"""Taking a store past one machine: journals, and the local copy of one."""
