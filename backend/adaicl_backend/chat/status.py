"""What the status and the dashboard say about the chat model."""

from dataclasses import dataclass
from typing import Literal

ChatState = Literal["asking", "waiting", "limited", "spent", "error", "off"]


@dataclass(frozen=True)
class ChatStatus:
    """docs/chat.md explains each key."""

    state: ChatState
    message: str
    model: str | None
    budget: int
    spent: int
    left: int
    answered: int
    unreadable: int
    lost: int
    refused: int
    seconds_to_wait: int
