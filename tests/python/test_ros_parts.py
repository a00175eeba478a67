"""The parts of the ROS node that need no ROS."""

import dataclasses
import random

import cv2
import numpy
import pytest

import costvol
from costvol._ros import calibration, parameters
from costvol._ros.images import picture_of, stamp_of
from costvol._ros.odometry import Odometer, quaternion_of
from costvol._ros.pairing import Pair, Pairing
from costvol._ros.processor import Processor
from recordings import ROS2, SIDES, header, image_message, info_message, recording, small_scene
from support import assert_same

(SCENE,), RIG = small_scene(1)
INFOS = {side: calibration.text_of(side, info_message(RIG, side)) for side in SIDES}
FAST = {**parameters.DEFAULTS, "preset": "fast", "device": "cpu"}


def compressed(bgr, text):
    return ROS2.types["sensor_msgs/msg/CompressedImage"](
        header(0, "a"), text, cv2.imencode(".png", bgr)[1].ravel()
    )


def padded(rgb):
    rows = numpy.pad(rgb.reshape(len(rgb), -1), ((0, 0), (0, 5)))
    return image_message(rgb, step=rows.shape[1], data=rows.ravel())


def yuv(rgb, encoding, code):
    planes = cv2.cvtColor(rgb, code)
    if encoding == "nv12":
        chroma = planes[96:].reshape(2, -1).T.reshape(48, 160)
        planes = numpy.vstack([planes[:96], chroma])[..., None]
    return image_message(planes, encoding=encoding, height=96)


ENCODINGS = {
    "padded": padded,
    "bgra": lambda rgb: image_message(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), encoding="BGRA8"),
    "8UC3": lambda rgb: image_message(rgb[..., ::-1], encoding="8UC3"),
    "big_endian": lambda rgb: image_message(
        (rgb * numpy.uint16(257)).astype(">u2"), encoding="rgb16", is_bigendian=1
    ),
    "png": lambda rgb: compressed(rgb[..., ::-1], "rgb8; png compressed bgr8"),
    "png_of_rgb": lambda rgb: compressed(rgb, "rgb8; png compressed rgb8"),
    "uyvy": lambda rgb: yuv(rgb, "yuv422", cv2.COLOR_RGB2YUV_UYVY),
    "yuyv": lambda rgb: yuv(rgb, "yuv422_yuy2", cv2.COLOR_RGB2YUV_YUYV),
    "nv12": lambda rgb: yuv(rgb, "nv12", cv2.COLOR_RGB2YUV_I420),
    "bayer": lambda rgb: image_message(
        numpy.take_along_axis(rgb, numpy.tile([[1, 2], [0, 1]], (48, 80))[..., None], 2),
        encoding="bayer_gbrg8",
    ),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_each_encoding_gives_the_depth_and_the_colours(name):
    tinted = [(image[..., :1] * [0.9, 0.6, 0.2]).astype(numpy.uint8) for image in SCENE]
    frame = Processor().process(Pair(*map(ENCODINGS[name], tinted)), INFOS, FAST, {"cloud"})
    assert numpy.nanmedian(frame.outputs["cloud"][..., 2]) == pytest.approx(2, 0.01)
    colours = frame.outputs["cloud"].view(numpy.uint8)[..., 18:15:-1]
    assert colours.mean((0, 1)) == pytest.approx(tinted[0].mean((0, 1)), abs=6)


def test_pixels_are_viewed_and_not_copied():
    message = padded(SCENE[0])
    assert numpy.shares_memory(picture_of(message).pixels, message.data)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"encoding": "h264"}, "encoding is 'h264'"),
        ({"step": 160}, "step is 160"),
        ({"step": 500}, "data has 46080 bytes"),
        ({"encoding": "mono8", "step": 160}, "data has 46080 bytes"),
        ({"height": 2**32 - 1}, "data has"),
        ({"width": 0}, "no pixels"),
    ],
)
def test_a_broken_image_names_its_fault(changes, cause):
    with pytest.raises(ValueError, match=cause):
        picture_of(image_message(SCENE[0], **changes))


def test_camera_info_is_read_as_its_file_would_be():
    def rig_with(right_changes=(), **changes):
        infos = [dataclasses.replace(info_message(RIG, side), **changes) for side in SIDES]
        infos[1] = dataclasses.replace(infos[1], **dict(right_changes))
        return calibration.rig_of(
            {
                side: calibration.text_of(side, info)
                for side, info in zip(SIDES, infos, strict=True)
            },
            None,
        ).rectified

    assert rig_with(
        d=numpy.zeros(0), distortion_model="", r=numpy.zeros(9)
    ).baseline == pytest.approx(0.16)
    assert (rig_with(binning_x=2, binning_y=2).fx, rig_with(binning_x=2, binning_y=2).size) == (
        50,
        (80, 48),
    )
    with pytest.raises(ValueError, match="right camera is not calibrated"):
        rig_with({"k": numpy.zeros(9)})
    with pytest.raises(costvol.FileError, match="right camera_info"):
        rig_with({"p": info_message(RIG, "left").p})


def test_the_defaults_are_the_librarys():
    options = {
        **parameters.matcher_options(parameters.DEFAULTS),
        **parameters.depth_options(parameters.DEFAULTS),
    }
    pair = [
        costvol.read_image(path)
        for path in costvol.pair_frames(*recording("tartanair").folders).pairs[0]
    ]
    rectification = costvol.rectification_for(
        costvol.read_rig(*recording("tartanair").calibration), pair[0].shape[1::-1]
    )
    given, usual = (
        costvol.DepthPipeline(rectification, **each).run_obstacles(*pair) for each in (options, {})
    )
    for name in ("voxels", "ground", "scan"):
        assert_same(getattr(given, name), getattr(usual, name))


@pytest.mark.parametrize("skew, period", [(0, 10**8), (4 * 10**6, 10**7), (-15 * 10**6, 10**8)])
def test_pairs_are_nearest_stamps_whatever_is_lost_or_late(skew, period):
    chance = random.Random(1)
    arrivals = [
        (frame + delay, side, frame)
        for side, delay in zip(SIDES, (0, 2.5), strict=True)
        for frame in range(1, 300)
        if frame < 4 or chance.random() < 0.8
    ]
    pairing, found = Pairing(), []
    for _, side, frame in sorted(arrivals):
        found += pairing.add(
            side, image_message(SCENE[0][:1], frame * period + skew * (side == "right")), 0.02
        )
    frames = [{frame for _, its, frame in arrivals if its == side} for side in SIDES]
    expected = [(frame * period, frame * period + skew) for frame in sorted(frames[0] & frames[1])]
    assert [tuple(map(stamp_of, pair)) for pair in found] == expected
    assert pairing.unpaired + pairing.waiting == len(frames[0] ^ frames[1])


def test_pairing_holds_little_and_survives_a_clock_reset():
    pairing = Pairing()
    for frame in range(100):
        assert not pairing.add("left", image_message(SCENE[0][:1], 10**9 + frame * 10**7), 0)
    assert pairing.waiting <= 16
    assert [len(pairing.add(side, image_message(SCENE[0][:1], 5), 0)) for side in SIDES] == [0, 1]


def test_quaternions_suit_any_turn():
    for turn in [*numpy.random.default_rng(2).normal(size=(20, 3)), *numpy.eye(3) * numpy.pi]:
        angle = numpy.linalg.norm(turn)
        expected = numpy.append(turn / angle * numpy.sin(angle / 2), numpy.cos(angle / 2))
        assert abs(quaternion_of(cv2.Rodrigues(turn)[0]) @ expected) == pytest.approx(1)


def test_the_poses_covariance_is_that_of_noisy_walks():
    def pose_of(numbers):
        pose = numpy.eye(4)
        pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(numpy.array(numbers[3:], float))[0], numbers[:3]
        return pose

    step, deviations = pose_of([0.1, 0, 1, 0, 0.2, 0]), numpy.array([1, 1, 1, 2, 3, 1]) / 1000
    noise = numpy.random.default_rng(4).normal(size=(500, 5, 6)) * deviations

    def walk(errors):
        odometer = Odometer()
        for error in errors:
            last = odometer.advance(
                costvol.CameraMotion(
                    step @ pose_of(error), step, numpy.diag(deviations**2), 1, None
                ),
                0.5,
            )
        return last

    exact = walk(numpy.zeros((5, 6)))
    assert exact.twist[4] == pytest.approx(0.4)
    ends = [walk(errors).pose for errors in noise]
    errors = [
        [*(end - exact.pose)[:3, 3], *cv2.Rodrigues(end[:3, :3] @ exact.pose[:3, :3].T)[0][:, 0]]
        for end in ends
    ]
    scale = numpy.sqrt(numpy.outer(*[exact.pose_covariance.diagonal()] * 2))
    assert (
        numpy.abs((numpy.cov(numpy.transpose(errors)) - exact.pose_covariance) / scale).max() < 0.2
    )
