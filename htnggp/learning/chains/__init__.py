"""Learns methods that win at any size: a chain of moves for each goal, and an agenda for them."""
