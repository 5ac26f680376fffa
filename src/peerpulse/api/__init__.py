"""`Study`, put together from one module per family of commands. Its methods only call the pipeline."""
