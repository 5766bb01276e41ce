"""What `adaicl start` keeps, and the steps from a file to a project: table, choices and draft."""
