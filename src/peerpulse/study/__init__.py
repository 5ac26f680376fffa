"""The study folder on disk: parts, catalogue, pseudonyms and cohorts."""
