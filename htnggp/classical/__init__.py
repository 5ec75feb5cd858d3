"""Runs a library's methods on operators alone, lifted, for games and PDDL problems alike.

Nothing is ground, and a step costs what it changes. The caller has the plan checked.
"""
