"""The one write path for records."""
