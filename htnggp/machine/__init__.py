"""A game as a state machine: the prover, and the circuit that runs many states at once."""
