"""Fetching posts from services. A collector knows how its service pages; the platform's reader knows the posts."""
