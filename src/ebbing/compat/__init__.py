"""The interfaces of the systems that Ebbing replaces, each a mapping onto its operations."""
