"""Value types, events, interfaces, clocks and errors. Nothing here does I/O."""
