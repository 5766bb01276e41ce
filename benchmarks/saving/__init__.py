"""The figures of docs/saving.md."""
