"""What the service has done so far."""

import dataclasses
from collections import Counter

from .failures import Cause


@dataclasses.dataclass
class Counters:
    requests: int = 0
    failures: Counter[Cause] = dataclasses.field(default_factory=Counter)
    retries: int = 0
    egress_refusals: int = 0
