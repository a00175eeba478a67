"""Rigs, depth and clouds."""

import dataclasses
import pickle
import sys

import cv2
import numpy
import pytest
import torch

import costvol
from support import DATA, assert_same, shifted_pair

RIG = costvol.RectifiedRig(fx=700, fy=350, cx=1, cy=0, baseline=0.5)
DISPARITY = numpy.float32([[35, numpy.nan, 70], [0, 3.5, 35]])
NAN = numpy.nan


def raw_rig(lens):
    matrix = numpy.array([[300, 0, 160], [0, 300, 120], [0, 0, 1]])
    camera = costvol.Camera(matrix, numpy.array([[-0.1, 0.02, 0, 0]]), lens)
    rotation, _ = cv2.Rodrigues(numpy.array([0.02, -0.03, 0.01]))
    return costvol.RawRig(camera, camera, rotation, numpy.array([[-0.1], [0.002], [0.001]]))


def test_depth(device):
    disparity = torch.tensor(DISPARITY, device=device)
    assert_same(costvol.depth(disparity, RIG), numpy.float32([[10, NAN, 5], [numpy.inf, 100, 10]]))
    millimetres = costvol.depth(disparity, RIG, millimetres=True, min_depth=6)
    assert_same(millimetres, numpy.uint16([[10000, 0, 0], [0, 0, 10000]]))
    sure = costvol.depth(disparity, RIG, confidence=disparity / 100, min_confidence=0.5)
    assert sure.isfinite().sum() == 1


def test_cloud():
    points = costvol.cloud(DISPARITY, RIG)
    assert points[1, 2] == pytest.approx([1 / 70, 1 / 35, 10])
    transform = [[0, 0, 1, 5], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    image = numpy.tile(numpy.uint8([1, 2, 3]), (2, 3, 1))
    moved = costvol.cloud(DISPARITY, RIG, image=image, transform=transform, channel_order="bgr")
    assert moved[1, 2, :4] == pytest.approx([15, 1 / 70, 1 / 35, 1])
    assert moved.view(numpy.uint32)[1, 2, 4] == 0xFF030201


@pytest.mark.parametrize(("dtype", "white"), [("u2", 4095), ("f4", 255), ("f4", 1)])
def test_a_clouds_colours_follow_the_images_white_level(dtype, white, device):
    image = numpy.tile(numpy.array([white, 0, white / 5], dtype), (2, 3, 1))
    disparity, image = (torch.from_numpy(each).to(device) for each in (DISPARITY, image))
    points = costvol.cloud(disparity, RIG, image=image)
    assert points.cpu().numpy().view(numpy.uint32)[1, 2, 4] == 0xFFFF0033


def test_depth_takes_float64_and_its_millimetres_can_be_written(tmp_path):
    millimetres = costvol.depth(DISPARITY.astype(float), RIG, millimetres=True)
    assert costvol.write_depth(tmp_path / "depth.png", millimetres) == 0
    assert_same(costvol.read_image(tmp_path / "depth.png")[..., 0], millimetres)
    with pytest.raises(TypeError, match="no option transform"):
        costvol.depth(DISPARITY, RIG, transform=numpy.eye(4))


def test_a_pipeline_keeps_the_options_that_it_was_given():
    transform = numpy.eye(4)
    rectification = costvol.Rectification(dataclasses.replace(RIG, size=(3, 2)), (3, 2))
    pipeline = costvol.DepthPipeline(rectification, transform=transform)
    transform[0, 3] = 5
    assert_same(pickle.loads(pickle.dumps(pipeline)).options["transform"], numpy.eye(4))


def test_a_doubtful_calibration_is_refused():
    rig = costvol.StereoRig(raw_rig("pinhole"), lens_is_a_guess=True)
    with pytest.raises(ValueError, match=r"suggests about 320x240.* set size"):
        costvol.rectification_for(rig, (160, 120))
    with pytest.raises(ValueError, match="set lens"):
        costvol.rectification_for(rig, (320, 240))
    sizeless = costvol.StereoRig(rectified=costvol.RectifiedRig(300, 300, 160, 120, 0.1))
    with pytest.raises(ValueError, match="set size"):
        costvol.depth(numpy.ones((480, 640)), sizeless)


def test_a_pair_that_shows_nothing_is_taken_as_raw_with_a_warning():
    blank = numpy.zeros((240, 320), "u1")
    with pytest.warns(costvol.RigWarning, match="do not show it clearly"):
        assert costvol.fit_rig(raw_rig("pinhole"), blank, blank).rectification.left_map is not None


def test_a_rig_follows_its_images():
    rig = dataclasses.replace(RIG, size=(40, 20), doffs=4).scaled((20, 10)).cropped(3, 1, (9, 9))
    assert (rig.fx, rig.cx, rig.doffs, rig.baseline, rig.size) == (350, -2.75, 2, 0.5, (9, 9))


def test_a_stacked_rig_matches_along_columns(device):
    top, bottom = (image.transpose(1, 0, 2) for image in shifted_pair())
    rig = costvol.RectifiedRig(70, 100, 32, 48, 0.1, mounting="below")
    maps = costvol.rectification_for(rig, (64, 96))
    metres = costvol.DepthPipeline(maps, max_disparity=15, device=device).run(top, bottom)
    assert numpy.nanmedian(metres) == pytest.approx(2, rel=0.01)


def test_mosaics_give_colour(device):
    mosaics = [torch.tensor(image[..., 0], device=device) for image in shifted_pair(6)]
    maps = costvol.rectification_for(costvol.RectifiedRig(100, 100, 48, 32, 0.12), (96, 64))
    result = costvol.DepthPipeline(maps, max_disparity=15, bayer="grbg").run_all(*mosaics)
    assert_same(result.left, costvol.demosaic(mosaics[0], "grbg"))
    assert_same(result.left[::2, 1::2, 0], mosaics[0][::2, 1::2])
    assert result.depth.nanmedian().item() == pytest.approx(2, rel=0.01)


def test_the_pipeline_is_its_parts(motorcycle, device):
    left, right = (torch.tensor(image, device=device) for image in motorcycle[:2])
    rig = costvol.read_rig(DATA / "Motorcycle" / "calib.txt")
    assert rig.rectified.size == costvol.ImageSize(width=741, height=500)
    assert rig.rectified.baseline == pytest.approx(0.193001)
    options = dict(preset="fast", max_disparity=69)
    pipeline = costvol.DepthPipeline(
        costvol.rectification_for(rig, (741, 500)), max_depth=4, **options
    )
    result = pipeline.run_all(left, right, floats_per_point=8)
    disparity = costvol.disparity(left, right, **options)
    assert_same(result.disparity, disparity)
    assert_same(result.depth, costvol.depth(disparity, rig, max_depth=4))
    assert_same(result.cloud, costvol.cloud(disparity, rig, image=left, max_depth=4))
    assert_same(result.right, right)
    assert_same(pickle.loads(pickle.dumps(pipeline)).run(left, right), result.depth)


@pytest.mark.parametrize("lens", ["pinhole", "fisheye"])
def test_raw_cameras_see_a_wall_at_its_distance(lens, device):
    rig = raw_rig(lens)
    texture = cv2.GaussianBlur(numpy.random.default_rng(0).random((900, 900), "f4"), (0, 0), 1.5)
    pixels = numpy.mgrid[:240, :320][::-1].reshape(2, -1, 1).transpose(1, 2, 0).astype(float)

    def photograph(camera, rotation, translation):
        model = cv2.fisheye if lens == "fisheye" else cv2
        flat = model.undistortPoints(pixels, camera.matrix.astype(float), camera.distortion)[:, 0]
        rays = numpy.c_[flat, numpy.ones(len(flat))] @ rotation
        centre = -rotation.T @ translation.ravel()
        on_wall = centre + rays * (2 - centre[2]) / rays[:, 2:]
        places = (450 + 200 * on_wall[:, :2]).reshape(240, 320, 2).astype("f4")
        return cv2.remap(texture, places, None, cv2.INTER_LINEAR)

    left = photograph(rig.left, numpy.eye(3), numpy.zeros(3))
    right = photograph(rig.right, rig.rotation, rig.translation)
    fit = costvol.fit_rig(rig, left, right, size=(288, 216), device=device)
    assert "taken as raw" in fit.remark
    rectification = fit.rectification
    pipeline = costvol.DepthPipeline(rectification, max_disparity=31, device=device)
    points = pipeline.run_all(left, right).cloud
    assert points.shape == (216, 288, 3)
    distances = (points @ pipeline.rig.left_rotation)[..., 2]
    assert numpy.isfinite(distances).mean() > 0.7
    assert numpy.nanmedian(abs(distances - 2)) < 0.02


def test_a_file_of_opencv_gives_its_matrices(tmp_path):
    rig = raw_rig("pinhole")
    file = cv2.FileStorage(str(tmp_path / "rig.yml"), cv2.FILE_STORAGE_WRITE)
    for side in "12":
        file.write(f"M{side}", rig.left.matrix.astype(float))
        file.write(f"D{side}", rig.left.distortion)
    file.write("R", rig.rotation)
    file.write("T", 1000 * rig.translation)
    file.release()
    found = costvol.read_rig(tmp_path / "rig.yml", metres_per_unit=1e-3, lens="fisheye").raw
    assert found.left.lens == "fisheye"
    assert found.right.matrix == pytest.approx(rig.right.matrix)
    assert found.rotation == pytest.approx(rig.rotation)
    assert found.translation == pytest.approx(rig.translation.ravel())


def test_maps_need_no_opencv(monkeypatch):
    raw = raw_rig("pinhole")
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert costvol.rectification_for(raw, (320, 240)).left_map.shape == (240, 320, 2)


def test_a_pipeline_reserves_and_takes_new_options(device):
    left, right = (torch.tensor(image.copy(), device=device) for image in shifted_pair())
    rig = costvol.RectifiedRig(100, 100, 48, 32, 0.1, size=(96, 64))
    pipeline = costvol.DepthPipeline(costvol.rectification_for(rig, (96, 64)), max_disparity=15)
    pipeline.set_options(min_depth=1)
    pipeline.reserve(left, right)
    reserved = pipeline.memory_bytes
    assert pipeline.run(left, right)[32, 48].item() == pytest.approx(2, rel=0.01)
    pipeline.run_all(left, right, floats_per_point=8)
    assert pipeline.memory_bytes == reserved > 0

    pipeline = pickle.loads(pickle.dumps(pipeline))
    with pytest.raises(ValueError, match="max_depth"):
        pipeline.set_options(max_depth=0.5)
    with pytest.raises(TypeError, match="preset is not an option that can be changed"):
        pipeline.set_options(preset="fast")
    assert pipeline.run(left, right)[32, 48].isfinite()
    pipeline.set_options(max_depth=1.5)
    assert pipeline.run(left, right)[32, 48].isposinf()
    assert pipeline.options == {"max_disparity": 15, "min_depth": 1, "max_depth": 1.5}


@pytest.mark.parametrize(
    ("changes", "options", "error", "message"),
    [
        ({"baseline": 0}, {}, ValueError, "the baseline is zero"),
        ({"size": (2, 3)}, {}, ValueError, "for images of 2x3, and these are 3x2"),
        ({"fx": "700"}, {}, TypeError, "RectifiedRig: fx is '700'; it must be a number"),
        ({}, {"transform": numpy.eye(3)}, ValueError, "it must be a 4x4 matrix"),
        ({}, {"transform": numpy.ones((4, 4))}, ValueError, "last row 0 0 0 1"),
        ({}, {"floats_per_point": 5}, ValueError, "floats_per_point is 5"),
        ({}, {"floats_per_point": 8}, ValueError, "image is missing"),
    ],
)
def test_errors_name_the_cause(changes, options, error, message):
    with pytest.raises(error, match=message):
        costvol.cloud(DISPARITY, dataclasses.replace(RIG, **changes), **options)
