"""Names for the array types. Shapes are in the docstrings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# Once so large a block has been freed, glibc reuses the memory of work arrays, and doesn't map each one afresh.
np.empty(30 << 20, np.uint8)
