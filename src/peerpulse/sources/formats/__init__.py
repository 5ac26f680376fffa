"""One module per file format. Each has `recognise(source)` and `tables(source)`: see `sources.table.Format`."""
