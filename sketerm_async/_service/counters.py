"""What the service has done so far."""

import dataclasses
from collections import Counter

from .failures import Cause


@dataclasses.dataclass
class Counters:
    requests: int = 0
    failures: Counter[Cause] = dataclasses.field(default_factory=Counter)
    egress_refusals: int = 0
