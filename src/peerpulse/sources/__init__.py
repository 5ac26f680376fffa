"""Files and services from the outside world, turned into frames of posts."""
