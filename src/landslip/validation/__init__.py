"""Validation on held-out landslides, against a background that no sampler or model has touched."""
