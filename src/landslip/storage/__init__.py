"""Everything that writes to disk: results, the factor cache, checkpoints and archives."""
