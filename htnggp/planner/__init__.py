"""Puts the machine, the analysis, the searches and the HTN engine together to win a game."""
