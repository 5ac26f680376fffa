"""Spelling correction and the splitting of run-together words."""
