"""Kinds of answer, one file each. A kind words its prompt and names what the model may say."""

from adaicl_core.tasks.single_choice import Label, SingleChoice

__all__ = ["Label", "SingleChoice"]
