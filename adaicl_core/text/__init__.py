"""Items, their words and passages, near-copies, and the wording of prompts."""
