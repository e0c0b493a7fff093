"""The parts of the `threshold` model: its priors, likelihood, posterior and learning."""
