"""What focuses have in common. Task prompts repeat the same briefing, which says nothing about who needs a note."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from judge_server.model.verdicts import Floats


def commonness(focuses: Sequence[Sequence[int]]) -> list[Floats]:
    """Per token of each focus: the share of the other focuses in which it follows the same token."""
    pairs = [list(pairwise((-1, *focus))) for focus in focuses]
    users = Counter(pair for own in pairs for pair in set(own))
    others = max(1, len(focuses) - 1)
    return [np.array([(users[pair] - 1) / others for pair in own], dtype=np.float32) for own in pairs]
