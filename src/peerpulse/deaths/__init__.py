"""Telling from what others write that a person has died."""
