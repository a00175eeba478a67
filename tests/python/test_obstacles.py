"""Voxels, the ground, the scan and YUV, through the package."""

import os
import pickle

import cv2
import numpy
import pytest
import torch

import costvol
import scan_rates
from recordings import small_scene
from support import assert_same

PAIRS, RIG = small_scene(2)
RECTIFICATION = costvol.Rectification(RIG, RIG.size)
OPTIONS = {"preset": "fast", "max_disparity": 15, "ground_plane": (0, -1, 0, 0.5)}


def test_a_floor_and_a_box_from_any_disparity(device, tmp_path):
    rows = numpy.arange(96, dtype=numpy.float32)[:, None].repeat(160, 1)
    disparity = numpy.maximum((rows - 48) * 0.16 / 0.4, 0)
    disparity[40:68, 70:90] = 8
    found = costvol.obstacles(torch.tensor(disparity, device=device), RIG, voxel_size=0.2)
    assert found.ground.tolist() == pytest.approx([0, -1, 0, 0.4], abs=0.005)
    assert found.height[48, 80].item() == pytest.approx(0.4, abs=0.005)
    ahead = numpy.abs(found.scan_layout.angles()).argmin()
    assert (found.scan[ahead].item(), found.scan[0].item()) == (pytest.approx(2, 0.01), numpy.inf)
    assert found.scan_pose[:3, 0] == pytest.approx([0, 0, 1], abs=0.005)
    assert found.voxels.device.type == device and found.voxels.isfinite().all()

    costvol.write_scan(tmp_path / "scan.csv", found.scan, found.scan_layout)
    table = numpy.loadtxt(tmp_path / "scan.csv", delimiter=",", skiprows=1)
    assert table[ahead] == pytest.approx([0, 2], abs=0.02)
    costvol.write_cloud(tmp_path / "voxels.ply", found.voxels)
    assert f"vertex {len(found.voxels)}\n".encode() in (tmp_path / "voxels.ply").read_bytes()


def test_both_pipelines_write_just_what_is_asked_for():
    pipeline = pickle.loads(pickle.dumps(costvol.DepthPipeline(RECTIFICATION, **OPTIONS)))
    motion = costvol.MotionPipeline(RECTIFICATION, **OPTIONS)
    for engine in (pipeline, motion):
        engine.set_options(bearing_degrees=2, min_voxel_points=9)
    expected = pipeline.run_obstacles(*PAIRS[0])
    assert expected.scan_layout == motion.scan_layout and len(expected.scan) == 39
    for run in (pipeline.run_into, motion.track):
        scan, voxels = (
            numpy.empty(39, numpy.float32),
            numpy.empty(motion.voxels_shape, numpy.float32),
        )
        record = costvol.HealthRecord()
        run(*PAIRS[0], scan=scan, voxels=voxels, health=record)
        assert_same(scan, expected.scan)
        assert_same(voxels[: costvol.count_voxels(voxels)], expected.voxels)
        assert record.read().density > 0.8
        with pytest.raises(TypeError, match="no output ranges"):
            run(*PAIRS[0], ranges=scan)
        with pytest.raises(ValueError, match="disparity has shape"):
            run(*PAIRS[0], disparity=scan)
    assert motion.track(*PAIRS[1]).is_known


@pytest.mark.parametrize(
    "name, shape", [("yuyv", (6, 8, 2)), ("uyvy", (6, 8, 2)), ("nv12", (9, 8)), ("nv21", (9, 8))]
)
def test_yuv_gives_opencvs_colours(name, shape, device):
    yuv = numpy.random.default_rng(1).integers(16, 236, shape, numpy.uint8)
    expected = cv2.cvtColor(yuv, getattr(cv2, f"COLOR_YUV2RGB_{name.upper()}"))
    found = costvol.yuv_to_rgb(torch.tensor(yuv, device=device), name)
    assert numpy.abs(found.cpu().numpy() - expected.astype(int)).max() <= 1


def test_the_scan_agrees_with_kittis_truth():
    if not (data := os.environ.get("COSTVOL_DATA")):
        pytest.skip("COSTVOL_DATA is not set")
    counts = scan_rates.count_all([f"{data}/kitti2015", f"{data}/kitti2012"], "fast")
    assert counts.found > 0.985 * counts.with_obstacle > 1000
    assert counts.phantom < 0.025 * counts.with_road
