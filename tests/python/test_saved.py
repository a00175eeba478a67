"""What earlier versions stored. Each folder of saved/ is one version's, and never changes."""

import pickle
from pathlib import Path

import numpy
import pytest
import torch

import costvol
import costvol.torch
from support import assert_same, shifted_pair

VERSIONS = sorted((Path(__file__).parent / "saved").iterdir())
each_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


def pickled_objects():
    """objects.pickle holds these."""
    camera = costvol.Camera(numpy.diag([90.0, 90.0, 1.0]), numpy.full(4, 0.01), "fisheye", (96, 64))
    raw = costvol.RawRig(camera, camera, numpy.eye(3), numpy.array([-0.1, 0, 0]))
    rectified = costvol.RectifiedRig(90, 90, 48, 32, 0.1, doffs=2, size=(96, 64))
    rectification = costvol.Rectification(rectified, (96, 64))
    return {
        "rig": costvol.StereoRig(raw, rectified),
        "stereo": costvol.StereoMatcher(preset="fast", max_disparity=15, device="cpu", threads=1),
        "flow": costvol.FlowMatcher(preset="fast", cost="subtract"),
        "depth": costvol.DepthPipeline(rectification, max_disparity=15, max_depth=5.0),
    }


@pytest.mark.skipif(not hasattr(numpy, "_core"), reason="this NumPy cannot read NumPy 2's pickles")
@each_version
def test_pickles_load_whole(folder):
    saved = pickle.loads((folder / "objects.pickle").read_bytes())
    fresh = pickled_objects()
    assert {name: repr(each) for name, each in saved.items()} == {
        name: repr(fresh[name]) for name in saved
    }
    pair = shifted_pair()
    for name in "stereo", "flow":
        assert_same(saved[name].match(*pair), fresh[name].match(*pair))
    assert_same(saved["depth"].run(*pair), fresh["depth"].run(*pair))


@each_version
def test_operators_take_the_calls_of_exported_programs(folder):
    lines = (folder / "schemas.txt").read_text().splitlines()
    assert lines
    for schema in map(torch._C.parse_schema, lines):
        operator = getattr(torch.ops.costvol, schema.name.removeprefix("costvol::")).default
        assert operator._schema.is_backward_compatible_with(schema), schema.name
