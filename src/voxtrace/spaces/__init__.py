"""Voiceprints, and how two compare. Each scoring method is one module that implements `Space`."""
