"""A corpus → a model."""
