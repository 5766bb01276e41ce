"""Draw audits, and estimate from them how good the suggestions are."""
