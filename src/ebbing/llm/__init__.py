"""Optional text generation: an OpenAI-compatible endpoint, or an assistant's own command."""
