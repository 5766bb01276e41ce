"""How a long command ends when it is told to."""

import signal


def stop_gently() -> None:
    """Take SIGTERM as Ctrl-C, so that the command clears up and says where it stopped."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
