"""What every motion platform shares: kinematics, limits, trajectories and the trial's logic.

A pose is six numbers, in metres and radians, with x forward, y right and z down. There are two
kinds. A *head pose* is the subject's, from neutral: the head's displacement, a tilt (a rotation
vector with no vertical part), and a yaw. A *base pose* is the machine's, from its settled
position: surge, lateral, heave, roll, pitch and yaw.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

AXES = ("surge", "lateral", "heave", "roll", "pitch", "yaw")
LINEAR, ANGULAR, TILT = slice(0, 3), slice(3, 6), slice(3, 5)
HEAVE, YAW = 2, 5

NEUTRAL: Floats = np.zeros(6)
NEUTRAL.flags.writeable = False


def lengths(vectors: Floats) -> Floats:
    """Along the last axis. Several times quicker than `np.linalg.norm` on many short vectors."""
    found: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return found
