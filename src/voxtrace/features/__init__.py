"""Samples → filterbank frames → the frames that are speech → cepstra."""
