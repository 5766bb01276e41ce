"""Own the learner: read texts, teach labels, rank tasks and make suggestions."""
