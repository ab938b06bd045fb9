"""Explains a search: which candidates each stage kept, and why the others went."""

from collections.abc import Sequence

from recallery.records import Rejection, Trace
from recallery.search.candidates import REPEAT, SAME_ITEM, Candidate

DELETED = "soft_deleted"
TRUNCATED = "truncated_top_k"
STAGES = ("ranked_candidates", "after_soft_delete", "after_filters_and_dedup", "response")
_STAGES_PASSED = {DELETED: 1, TRUNCATED: 3, None: 4}


def explain(found: Sequence[Candidate]) -> Trace:
    stages: dict[str, list[str]] = {stage: [] for stage in STAGES}
    rejections = []
    for each in found:
        assert each.hit is not None
        passed = _STAGES_PASSED.get(each.reason, 2)
        for stage in STAGES[:passed]:
            stages[stage].append(each.hit.id)
        if each.reason is not None:
            content = None if each.reason == DELETED else each.hit.content
            rejections.append(Rejection(each.hit.id, STAGES[passed], each.reason, content, each.hit.score))
    return Trace(stages, rejections, sum(rejection.reason in (REPEAT, SAME_ITEM) for rejection in rejections))
