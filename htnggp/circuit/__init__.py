"""A game as a Boolean circuit: grounding, gates, tapes and the kernels that run them."""
