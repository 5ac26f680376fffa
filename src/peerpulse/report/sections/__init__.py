"""One module per section. Each has `build(source)`, which gives None for an analysis that nobody asked for."""
