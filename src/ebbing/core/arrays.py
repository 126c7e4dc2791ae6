"""Names for the kinds of NumPy array that pass between packages."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Quantized = NDArray[np.int8]
Mask = NDArray[np.bool_]
Octets = NDArray[np.uint8]
