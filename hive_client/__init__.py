"""A shared board for parallel agents."""
