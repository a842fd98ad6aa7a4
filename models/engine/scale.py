"""Between an outcome's own units and the model's, in which higher is better and the spread is about 1."""

from dataclasses import dataclass, replace

import numpy as np

from dialin.models.settings import Floats
from dialin.models.tune import T


@dataclass(frozen=True)
class Scale:
    """Linear, but logarithmic below the knee, so that a few terrible parts do not flatten the good ones."""

    sign: float
    centre: float = 0.0
    spread: float = 1.0
    knee: float = -np.inf
    softness: float = 1.0

    @classmethod
    def of(cls, numbers: Floats, direction: int, bent: bool = True) -> "Scale":
        scale = cls(direction or 1)
        turned = scale.sign * numbers
        headroom = float(turned.max() - np.median(turned))
        if bent and direction and headroom > 0 and len(numbers) >= 8:
            scale = replace(scale, knee=float(np.median(turned)) - T("knee", 4) * headroom, softness=T("knee", 4) * headroom)
        bent_numbers = scale.to_model(numbers)
        spread = float(bent_numbers.std())
        return replace(scale, centre=float(bent_numbers.mean()), spread=spread if spread > 1e-9 * abs(turned).max() else 0.1 * abs(turned).max() or 1.0)

    def to_model(self, numbers: Floats) -> Floats:
        turned = self.sign * numbers
        below = np.maximum(self.knee - turned, 0)
        bent = np.maximum(turned, self.knee) - self.softness * np.log1p(below / self.softness)
        model: Floats = (bent - self.centre) / self.spread
        return model

    def from_model(self, model: Floats) -> Floats:
        bent = self.centre + self.spread * model
        below = np.clip((self.knee - bent) / self.softness, 0, 50)
        numbers: Floats = self.sign * (np.maximum(bent, self.knee) - self.softness * np.expm1(below))
        return numbers
