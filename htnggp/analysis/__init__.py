"""What the rules say without play."""
