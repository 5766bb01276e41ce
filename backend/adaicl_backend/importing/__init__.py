"""Turn labels that a user already has into annotations."""
