"""What a learner sees of an item. Each is a scikit-learn transformer of a frame of items."""
