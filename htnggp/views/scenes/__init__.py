"""Works out how to draw a plan's states: as a grid, a map of places or stacks, with gauges."""
