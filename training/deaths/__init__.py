"""Training the built-in death model."""
