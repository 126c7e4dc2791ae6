"""What happens without being asked: hook events, transcripts, and the spool."""
