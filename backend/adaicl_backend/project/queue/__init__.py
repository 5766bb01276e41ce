"""The only writer of queue rows, the empty predictions that order Label Studio's tasks."""
