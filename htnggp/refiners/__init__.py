"""The ways to refine a task of a game: stored methods, regression and state-space search."""
