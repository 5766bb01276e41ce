"""Drive a study through what people really do, and count how often its figures hold."""
