"""From a space's raw scores to ones that can be compared with a threshold."""
