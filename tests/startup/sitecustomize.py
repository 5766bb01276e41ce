"""Python runs this first in every process of `make test`, Label Studio's and Ray's included.

Those import a million objects that never die, and walking them takes a sixth of each start.
"""

import atexit
import gc

gc.set_threshold(100_000, 20, 100)
atexit.register(gc.freeze)
