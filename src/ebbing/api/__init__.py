"""`Memory`, its groups, and the table of operations that every door serves."""
