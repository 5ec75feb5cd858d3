"""Learning operators where there are no rules to read: from a simulator, or from a log."""
