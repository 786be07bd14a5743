"""What fits a sample."""
