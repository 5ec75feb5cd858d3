"""Games with several roles: strategies, matches, and the protocol that game managers speak."""
