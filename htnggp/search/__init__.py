"""From a state, reach a condition while keeping others true, within a budget."""
