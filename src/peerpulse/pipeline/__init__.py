"""Steps: each reads parts of a study, calls an analysis, and writes parts."""
