"""What is known of a factor apart from its values."""

from dataclasses import dataclass
from typing import Literal

from landslip.storage.archive import storable

Kind = Literal["number", "class", "angle"]


@storable
@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = "number"
    unit: str = ""
    levels: tuple[str, ...] = ()  # the text behind codes 0, 1, ...; empty where the codes are the classes
    breaks: tuple[float, ...] = ()  # the user's classes for bivariate weights
    optional: bool = False  # a multi-scale factor that only the models suited to it take
    bias: bool = False  # fitted, then held constant in the map
    trusted: bool = False  # exempt from the check for giving the label away

    def level_name(self, code: float) -> str:
        return self.levels[int(code)] if self.levels else f"{code:g}"
