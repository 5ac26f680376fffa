"""Saved forum pages, cut into posts. `page.read_page` is the way in."""
