"""The one read path. It never writes: its caller records what was served."""
