"""Terms, rules and their evaluation. Nothing here knows about games."""
