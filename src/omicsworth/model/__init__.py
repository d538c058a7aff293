"""The final model: what is saved, and how it scores new patients."""
