"""Coding by people: codebooks, samples, sheets, and settling their labels."""
