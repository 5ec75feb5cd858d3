"""Analogy between two games, and the translation of a strategy (Hinrichs and Forbus 2011)."""
