"""The text files of the field: turns, trials, scores, corpus listings and transcripts."""
