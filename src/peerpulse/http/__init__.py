"""The one way out to the network, shared by link following, the collectors and Wikidata."""
