"""A synthetic forum to try peerpulse on. Nobody in it is real."""
