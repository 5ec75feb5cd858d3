"""Learning operators by experiment: the rules propose candidates, and play decides."""
