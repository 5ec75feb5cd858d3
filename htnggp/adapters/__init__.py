"""Bridges to other planners and libraries. Each is imported on its own."""
