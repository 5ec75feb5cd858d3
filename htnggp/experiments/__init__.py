"""Level generators, and experiments that measure learning."""
