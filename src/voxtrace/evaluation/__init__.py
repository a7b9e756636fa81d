"""Metrics and plots: arrays and turns in, frozen values out."""
