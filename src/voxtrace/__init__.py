"""Find known voices in audio."""
