"""Reports, figures and maps for people to read."""
