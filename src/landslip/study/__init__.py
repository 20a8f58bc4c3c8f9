"""The study file: what it may say, and how it is read."""

from landslip.study.layers import Dem, Factor, Inventory, Layer
from landslip.study.loading import load_study, parse_section
from landslip.study.schema import Study

__all__ = ["Dem", "Factor", "Inventory", "Layer", "Study", "load_study", "parse_section"]
