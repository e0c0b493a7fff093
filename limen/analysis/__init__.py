"""What the answers mean: models, plots and reports."""
