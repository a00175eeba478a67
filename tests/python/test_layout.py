"""Imports point one way, as docs/architecture.md says."""

import graphlib
import re

from support import ROOT

# From the bottom up. Within a tier there is no cycle.
TIERS = [
    "lib/core",
    "kernels/common",
    "kernels/ops",
    "kernels/flow kernels/geometry kernels/motion kernels/network kernels/stereo",
    "lib/matching lib/network lib/ops",
    "lib/flow lib/geometry lib/motion lib/stereo",
    "lib/eval lib/io lib/opencv lib/pipelines",
]
HEIGHTS = {folder: height for height, tier in enumerate(TIERS) for folder in tier.split()}


def subject_of(path):
    return "/".join(path.split("/")[:2])


def private_includes():
    """Each file of the library, and each header that it includes which is not public."""
    for path in [*ROOT.glob("lib/**/*.*"), *ROOT.glob("kernels/**/*.*")]:
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
            if not header.startswith("costvol/"):
                whole = header if header.startswith("kernels/") else f"lib/{header}"
                yield path.relative_to(ROOT).as_posix(), whole


def test_imports_point_down_and_make_no_cycle():
    graph = graphlib.TopologicalSorter()
    for source, header in private_includes():
        own, other = subject_of(source), subject_of(header)
        assert HEIGHTS[other] <= HEIGHTS[own], f"{source} includes {header}"
        if own != other:
            graph.add(own, other)
    assert set(graph.static_order()) == HEIGHTS.keys()


def test_a_subjects_kernels_are_its_own():
    kernels = [pair for pair in private_includes() if pair[1].startswith("kernels/")]
    assert kernels
    for source, header in kernels:
        own, other = source.split("/"), header.split("/")
        depth = 3 if source.startswith("kernels/ops/") else 2
        runs_an_operator = other[1] == "ops" and own[1] in ("flow", "stereo")
        runs_an_operator |= (own[2], other[2]) == ("lookup", "row_pairs")
        is_shared = other[1] == "common" and own[1] not in ("eval", "io", "opencv")
        is_chained = own[1] == "pipelines"
        assert own[1:depth] == other[1:depth] or runs_an_operator or is_shared or is_chained, (
            f"{source} includes {header}"
        )
