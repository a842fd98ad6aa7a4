"""Between an outcome's own units and the model's, in which higher is better and the spread is about 1."""

from dataclasses import dataclass, replace

import numpy as np

from dialin.models.settings import Floats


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
        poor, middle, best = np.quantile(turned, [0.1, 0.5, 1]).tolist()
        # Late in a campaign the better half differ by little more than noise, which alone would bend everything else.
        softness = max(4 * (best - middle), 0.5 * (best - poor))
        if bent and direction and softness > 0 and len(numbers) >= 8:
            scale = replace(scale, knee=middle - softness, softness=softness)
        bent_numbers = scale.to_model(numbers)
        spread, size = float(bent_numbers.std()), float(abs(turned).max())
        if spread <= 1e-9 * size:
            spread = 0.1 * size or 1.0
        return replace(scale, centre=float(bent_numbers.mean()), spread=spread)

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
