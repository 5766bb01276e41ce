"""Hand over the result: a file of every task's label, a prompt, or predictions in Label Studio."""
