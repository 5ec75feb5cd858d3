"""Level generators, experiments that measure learning, and batches."""
