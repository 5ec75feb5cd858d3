"""Estimates of the distance to a goal, and tests for dead ends, that any search can take."""
