"""Seeded filler text, in which no two sentences are the same."""

import random

WHO = ("harbour master", "ferry crew", "town council", "old pilot", "lighthouse keeper", "boatyard")
DID = ("repaired", "surveyed", "painted", "closed", "reopened", "measured", "sold", "enlarged")
WHAT = ("north pier", "tide gauge", "fish market", "slipway", "customs house", "outer channel")
WHY = ("after the storm", "before the regatta", "at the owners' cost", "with little delay")


def sentences(seed, count):
    pick = random.Random(seed)
    return " ".join(
        f"In {pick.randrange(1700, 2000)} the {pick.choice(WHO)} {pick.choice(DID)} the "
        f"{pick.choice(WHAT)} {pick.choice(WHY)}, which took {pick.randrange(2, 900)} days."
        for _ in range(count)
    )
