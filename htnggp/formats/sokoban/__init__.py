"""Sokoban levels and solutions, in the formats that Sokoban programs use."""
