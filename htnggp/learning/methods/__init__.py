"""Learning methods from winning plays."""
