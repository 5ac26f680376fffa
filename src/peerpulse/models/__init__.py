"""The encoder and the built-in models. Frames in, frames out."""
