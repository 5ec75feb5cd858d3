"""The stages of repairing a game's plan: recall it, cut it into chores, mend each, graft a tree."""
