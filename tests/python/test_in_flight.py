"""Batches, and frames in flight."""

import pickle

import numpy
import pytest
import torch

import costvol
from support import assert_same, shifted_pair

PAIRS = [shifted_pair(shift, 32, 48) for shift in range(2, 13)]


def matcher_for(task, device):
    if task == "flow":
        return costvol.FlowMatcher(preset="fast", device=device)
    return costvol.StereoMatcher(preset="fast", max_disparity=15, device=device)


def as_tensors(pair, device):
    return tuple(torch.tensor(image, device=device) for image in pair)


@pytest.mark.parametrize("task", ["stereo", "flow"])
def test_each_pair_of_a_batch_is_as_it_is_alone(task, device):
    matcher = matcher_for(task, device)
    alone = numpy.stack([matcher.match(*pair) for pair in PAIRS])
    batch = [numpy.stack(images) for images in zip(*PAIRS, strict=True)]
    held = matcher.memory_bytes
    assert_same(matcher.match_batch(*batch), alone)
    assert matcher.memory_bytes > held
    out = torch.empty(alone.shape, device=device)
    assert (
        pickle.loads(pickle.dumps(matcher)).match_batch(*as_tensors(batch, device), out=out) is out
    )
    assert_same(out, alone)
    assert matcher.match_batch(batch[0][:0], batch[1][:0]).shape == (0, *alone.shape[1:])


def test_what_is_no_batch_is_refused():
    matcher, (left, right) = matcher_for("stereo", "cpu"), PAIRS[0]
    with pytest.raises(ValueError, match="as many pairs"):
        matcher.match_batch(numpy.stack([left, left]), right[None])
    with pytest.raises(ValueError, match=r"\(pairs, height, width\)"):
        matcher.match_batch(left[..., 0], right[..., 0])


@pytest.mark.parametrize("task", ["stereo", "flow"])
@pytest.mark.parametrize("on_device", [False, True])
def test_a_camera_may_reuse_its_arrays(task, on_device, device):
    def camera():
        buffers = as_tensors(PAIRS[0], device if on_device else "cpu")
        for pair in PAIRS:
            for buffer, image in zip(buffers, as_tensors(pair, "cpu"), strict=True):
                buffer.copy_(image)
            yield buffers

    matcher = matcher_for(task, device)
    for result, pair in zip(list(matcher.match_each(camera())), PAIRS, strict=True):
        assert_same(result, matcher.match(*pair))


def test_depth_and_health_belong_to_one_frame(device):
    rig = costvol.RectifiedRig(fx=50, fy=50, cx=24, cy=16, baseline=0.1, size=(48, 32))
    pipeline = costvol.DepthPipeline(
        costvol.rectification_for(rig, (48, 32)), preset="fast", max_disparity=15, device=device
    )
    queued, alone = costvol.HealthRecord(), costvol.HealthRecord()
    results = pipeline.run_each(PAIRS, millimetres=True, frames=2, health=queued)
    for result, pair in zip(results, PAIRS, strict=True):
        assert_same(result, pipeline.run(*pair, millimetres=True, health=alone))
        assert queued.read() == alone.read()


def test_the_frames_before_a_bad_one_are_given(device):
    matcher, results = matcher_for("stereo", device), []
    with pytest.raises(ValueError, match="same size"):
        results.extend(matcher.match_each([*PAIRS[:2], (PAIRS[2][0], PAIRS[2][1][1:])]))
    assert len(results) == 2
    assert_same(next(matcher.match_each(PAIRS)), results[0])
    assert list(matcher.match_each([])) == []
