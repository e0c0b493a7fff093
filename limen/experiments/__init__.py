"""What to ask: the protocol, the plan, selectors and simulated observers."""
