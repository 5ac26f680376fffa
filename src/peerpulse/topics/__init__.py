"""Topics, and how they are born, split, merge and die."""
