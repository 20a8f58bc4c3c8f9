"""A score as odds, and back."""

import numpy as np

HIGHEST_SCORE = 0.999


def odds_of(scores: np.ndarray, highest: float = HIGHEST_SCORE) -> np.ndarray:
    """Landslides and ground weigh the same in a fit, so the odds are in proportion to the density of landslides."""
    scores = np.minimum(scores, highest, dtype=np.float64)
    return scores / (1 - scores)


def score_of(odds: np.ndarray) -> np.ndarray:
    return (odds / (1 + odds)).astype(np.float32)
