"""Turn a user's formula and the tasks' columns into a regression. None of either runs as code."""
