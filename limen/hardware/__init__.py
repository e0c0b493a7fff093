"""How a stimulus reaches a person, and how the answer comes back."""
