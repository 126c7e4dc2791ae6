"""Looking after an install: set-up, settings, status, removal, and the demo."""
