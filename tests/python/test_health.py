"""A frame's health, and things nearer than the range."""

import numpy
import pytest
import torch

import costvol


def test_a_record_reports_drift_and_faults(motorcycle, device):
    left, right = (torch.tensor(image, device=device) for image in motorcycle[:2])
    matcher = costvol.StereoMatcher(preset="fast", device=device)
    record = costvol.HealthRecord()
    with pytest.raises(ValueError, match="empty"):
        record.read()

    disparity = matcher.match(left, right.roll(2, 0), health=record)
    health = record.read()
    assert health.fault is None
    assert health.shift == pytest.approx(2, abs=0.2)
    assert health.density == pytest.approx(disparity.isfinite().float().mean().item())

    matcher.match_all(left, 0 * right, health=record)
    assert record.read().is_blind
    assert "blank" in record.read().fault
    with pytest.raises(TypeError, match="HealthRecord"):
        matcher.match(left, right, health=True)


def test_the_pipeline_fills_a_record(motorcycle, device):
    left, right, _ = motorcycle
    rig = costvol.RectifiedRig(fx=700, fy=700, cx=370, cy=250, baseline=0.1, size=(741, 500))
    pipeline = costvol.DepthPipeline(
        costvol.Rectification(rig, (741, 500)), preset="fast", device=device
    )
    record = costvol.HealthRecord()
    pipeline.run(right, left, health=record)
    assert record.read().is_swapped
    pipeline.run_all(left, left, health=record)
    assert record.read().is_duplicate


def test_one_image_twice_is_refused_unless_forced(motorcycle):
    left = motorcycle[0]
    with pytest.raises(ValueError, match="the same"):
        costvol.disparity(left, left)
    with pytest.warns(costvol.PairWarning, match="the same"):
        assert numpy.nanmax(costvol.disparity(left, left, force=True)) == 0


def test_only_a_given_maximum_makes_things_too_near(motorcycle):
    left, right = (image.copy() for image in motorcycle[:2])
    thing = motorcycle[0][150:350, 250:450][::-1]
    left[100:300, 500:700] = right[100:300, 260:460] = thing
    inside = numpy.s_[140:260, 540:660]
    found = costvol.StereoMatcher(preset="fast").match(left, right)[inside]
    assert numpy.nanmedian(found) == pytest.approx(240, abs=1)
    marked = costvol.StereoMatcher(preset="fast", max_disparity=127).match(left, right)[inside]
    assert numpy.isposinf(marked).mean() > 0.95
