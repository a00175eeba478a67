"""The motion pipeline."""

import pickle

import numpy
import pytest
import torch

import costvol
from support import DATA, assert_same

# A wall 5 m away, past which the camera slides by 0.3 m a frame.
WALL = numpy.kron(numpy.random.default_rng(2).integers(0, 256, (48, 90)), numpy.ones((2, 2)))
RIG = costvol.RectifiedRig(fx=100, fy=100, cx=64, cy=48, baseline=0.4)


def frame(index, device="cpu"):
    views = (WALL[:, start : start + 128] for start in (6 * index, 6 * index + 8))
    return [torch.tensor(view, dtype=torch.uint8, device=device) for view in views]


def pipeline(**options):
    cameras = costvol.rectification_for(RIG, (128, 96))
    return costvol.MotionPipeline(cameras, max_disparity=15, **options)


def test_maps_and_poses(device):
    motion = pipeline(device=device)
    assert motion.run(*frame(0, device)) is None
    assert motion.camera().fault == "no_step_yet"
    scene = motion.run(*frame(1, device))
    assert scene.motion.device.type == device
    assert scene.flow[48, 64].tolist() == pytest.approx([-6, 0], abs=0.1)
    assert scene.next_disparity[48, 64].item() == pytest.approx(8, abs=0.1)
    assert scene.motion[48, 64].tolist() == pytest.approx([-0.3, 0, 0], abs=0.01)
    assert not scene.moving.any()
    camera = motion.track(*frame(2, device))
    assert camera.is_known
    assert camera.step[:3, 3] == pytest.approx([0.3, 0, 0], abs=0.01)
    assert camera.pose[:3, 3] == pytest.approx([0.6, 0, 0], abs=0.02)
    assert_same(motion.camera().covariance, camera.covariance)
    assert motion.track(*frame(2, device)).fault == "repeated_frame"


def test_the_samples_step_is_the_true_one(device):
    folder = DATA / "TartanAir"
    cameras = costvol.rectification_for(costvol.read_rig(folder / "calib.txt"), (640, 640))
    motion = costvol.MotionPipeline(cameras, device=device)
    for name in "000000.png", "000001.png":
        pair = (costvol.read_image(folder / side / name) for side in ("left", "right"))
        step = motion.track(*pair).step
    # From the data set's poses, in the optical frame: metres, and a rotation vector in radians.
    assert step[:3, 3] == pytest.approx([0.10911, -0.02333, -0.03105], abs=1e-3)
    turn = (step - step.T)[[2, 0, 1], [1, 2, 0]] / 2
    assert turn == pytest.approx([0.00088, -0.01768, 0.01578], abs=4e-4)


def test_a_copy_or_a_reset_starts_anew():
    motion = pipeline(remove_camera_motion=True, preset="fast")
    motion.run(*frame(0))
    copy = pickle.loads(pickle.dumps(motion))
    assert copy.run(*frame(1)) is None
    assert copy.run(*frame(2)).motion[48, 64].tolist() == [0, 0, 0]
    motion.reset()
    assert motion.run(*frame(1)) is None
    with pytest.raises(TypeError, match="min_speed"):
        pipeline(min_speed=1)
