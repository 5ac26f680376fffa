"""Sentences, normalising, links and language, vectorised on Polars series."""
