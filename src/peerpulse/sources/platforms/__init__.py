"""One module per platform's records. Each has a `PLATFORM`: see `sources.platforms.post.Platform`."""
