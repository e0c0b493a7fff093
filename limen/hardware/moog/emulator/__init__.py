"""A stand-in for a MOOG base. It shares no codec with the driver, so that each tests the other."""
