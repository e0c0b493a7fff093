"""The subject's tablet and the operator's console."""
