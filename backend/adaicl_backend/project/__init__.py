"""One followed project: its tasks and labels, its learner, its queue and its suggestions."""
