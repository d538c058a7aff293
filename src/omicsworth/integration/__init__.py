"""Ways to combine modalities."""
