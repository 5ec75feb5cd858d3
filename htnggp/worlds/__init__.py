"""What a planner acts in: a GDL game or a lifted domain, as states and transitions."""
