"""How the language of one group of posts differs from that of another."""
