"""Reading one campaign's points as an earlier campaign's, whose settings may differ."""

from dataclasses import dataclass

import numpy as np

from dialin.models.job import Job
from dialin.models.settings import Categorical, Floats, Setting


@dataclass(frozen=True)
class Conversion:
    """Settings and conditions are matched by name. One that only the earlier campaign had takes its `usual` value."""

    job: Job
    earlier: Job
    usual: Floats

    def __call__(self, x: Floats) -> Floats:
        converted = np.tile(self.usual, (len(x), 1))
        ours = dict(zip(self.job.inputs.settings, x.T, strict=True))
        for column, (name, theirs) in enumerate(self.earlier.inputs.settings.items()):
            own = self.job.inputs.settings.get(name)
            if own is not None and isinstance(own, Categorical) == isinstance(theirs, Categorical):
                converted[:, column] = _unit(own, theirs, own.number_at(ours[name]))
        return converted


def _unit(own: Setting, theirs: Setting, numbers: Floats) -> Floats:
    if isinstance(own, Categorical) and isinstance(theirs, Categorical):
        known = list(dict.fromkeys([*theirs.known, *own.known]))
        return theirs.to_unit(np.array([known.index(choice) for choice in own.known], float)[numbers.astype(int)])
    with np.errstate(all="ignore"):  # a log scale has no place for 0
        return np.nan_to_num(theirs.to_unit(numbers), nan=-1.0)
