"""costvol-bag, run as a user runs it."""

import dataclasses
import random
import shutil
import subprocess
import sys

import numpy
import pytest

import costvol
from costvol._ros.bags.command import run
from costvol._ros.bags.reading import Bag
from recordings import (
    FIRST_STAMP,
    PERIOD,
    RECORDINGS,
    ROS1,
    ROS2,
    floats_of,
    header,
    image_message,
    messages_of,
    read_bag,
    recording,
    small_scene,
    write_bag,
)
from support import assert_same

STORAGES = "mcap", "sqlite3", "ros1", "ros1-lz4", "ros1-bz2"


def store_for(storage):
    return ROS1 if storage.startswith("ros1") else ROS2


def small_bag(folder, storage="mcap", frames=3, size=(160, 96), change=lambda messages: messages):
    messages = messages_of(*small_scene(frames, size), store_for(storage))
    return write_bag(folder / "in", change(list(messages)), storage)


@pytest.fixture
def bag_tool(capsys):
    def call(*words, status=0):
        found = run([*map(str, words), "--preset", "fast", "--device", "cpu"])
        output, errors = capsys.readouterr()
        assert found == status, errors
        return output + errors

    return call


@pytest.mark.parametrize(
    "name, storage", [*zip(RECORDINGS, ("sqlite3", "ros1", "mcap"), strict=True)]
)
def test_depth_has_the_bits_of_the_command(name, storage, tmp_path):
    source = recording(name)
    bag = write_bag(tmp_path / "in", source.messages(store_for(storage)), storage)
    options = [] if source.has_info else source.options
    words = (
        bag,
        tmp_path / "out",
        "--topics",
        "depth/image,scan",
        "--depth",
        tmp_path / "files/{}.npy",
    )
    assert run([*map(str, words), *options]) == 0
    expected = source.depths_by_command(tmp_path / "command")
    images, files = (
        read_bag(tmp_path / "out")["/depth/image"],
        sorted((tmp_path / "files").iterdir()),
    )
    for depth, image, file in zip(expected, images, files, strict=True):
        assert floats_of(image).tobytes() == depth.tobytes() == numpy.load(file).tobytes()


def test_every_topic_means_what_ros_says(tmp_path, bag_tool):
    pairs, rig = small_scene()
    rig = dataclasses.replace(rig, doffs=2)
    bag = write_bag(tmp_path / "in", messages_of(pairs, rig))
    bag_tool(bag, tmp_path / "out", "--ground-plane", "0,-1,0,0.5", "--storage", "sqlite3")
    last = {topic[1:]: messages[-1] for topic, messages in read_bag(tmp_path / "out").items()}
    for topic in (
        "disparity",
        "depth/image",
        "depth/camera_info",
        "confidence",
        "height",
        "points2",
        "voxels",
    ):
        assert last[topic].header == header(FIRST_STAMP + 2 * PERIOD, "left_optical")

    depth, disparity = floats_of(last["depth/image"]), last["disparity"]
    assert numpy.nanmedian(depth) == pytest.approx(1.6, 0.01)
    has_value = floats_of(disparity.image) >= disparity.min_disparity
    assert_same(has_value, ~numpy.isnan(depth))
    assert disparity.f * disparity.t / floats_of(disparity.image)[has_value] == pytest.approx(
        depth[has_value]
    )
    assert list(last["depth/camera_info"].k) == [100, 0, 80, 0, 100, 48, 0, 0, 1]

    cloud = last["points2"]
    assert [(field.name, field.offset) for field in cloud.fields] == [
        ("x", 0),
        ("y", 4),
        ("z", 8),
        ("rgb", 16),
    ]
    points = cloud.data.reshape(cloud.height, cloud.width, cloud.point_step)
    assert_same(points[..., 8:12].view(numpy.float32)[..., 0], depth)
    assert_same(points[..., 18:15:-1], pairs[-1][0])
    voxels = last["voxels"].data.view(numpy.float32).reshape(last["voxels"].width, 3)
    assert len(voxels) > 300 and numpy.isfinite(voxels).all()

    scan = last["scan"]
    angles = scan.angle_min + scan.angle_increment * numpy.arange(len(scan.ranges))
    assert angles[-1] == pytest.approx(scan.angle_max)
    assert numpy.nanmedian(scan.ranges * numpy.cos(angles)) == pytest.approx(1.6, 0.02)

    # To the right is towards -y.
    odom = last["odom"]
    assert (odom.header.frame_id, odom.child_frame_id) == ("costvol_odom", "left_optical")
    assert dataclasses.astuple(odom.pose.pose.position)[:3] == pytest.approx(
        (0, -0.064, 0), abs=0.01
    )
    assert odom.twist.twist.linear.x == pytest.approx(0.32, abs=0.05)
    to_scan, to_odom = last["tf"].transforms
    assert (to_scan.header.frame_id, to_scan.child_frame_id) == (
        "left_optical",
        scan.header.frame_id,
    )
    assert dataclasses.astuple(to_scan.transform.rotation)[:4] == pytest.approx(
        (0.5, -0.5, 0.5, 0.5)
    )
    assert (to_odom.header.frame_id, to_odom.child_frame_id) == ("left_optical", "costvol_odom")
    assert to_odom.transform.translation.x == pytest.approx(-0.064, abs=0.01)
    assert (last["diagnostics"].status[0].level, last["diagnostics"].status[0].message) == (0, "OK")


def test_writes_each_kind_of_file_and_a_recording(tmp_path, bag_tool):
    kinds = {
        "output": "pfm",
        "right-disparity": "pfm",
        "confidence": "pfm",
        "depth": "pfm",
        "cloud": "ply",
        "voxels": "ply",
        "height": "pfm",
        "scan": "csv",
        "picture": "png",
    }
    options = [word for kind in kinds for word in (f"--{kind}", tmp_path / kind)]
    bag_tool(small_bag(tmp_path), *options)
    for kind, extension in kinds.items():
        assert len(list((tmp_path / kind).glob(f"17*.{extension}"))) == 3
    assert numpy.nanmedian(
        costvol.read_disparity(tmp_path / f"output/{FIRST_STAMP}.pfm")
    ) == pytest.approx(8, 0.01)


def test_rerun_gets_everything_on_one_timeline(tmp_path, bag_tool):
    pytest.importorskip("rerun").set_strict_mode(True)
    bag_tool(small_bag(tmp_path), "--rerun", tmp_path / "view.rrd")
    listing = subprocess.check_output(
        [sys.executable, "-m", "rerun", "rrd", "print", tmp_path / "view.rrd"], text=True
    )
    for entity in (
        "view/left",
        "view/depth",
        "camera/voxels",
        "camera/scan",
        "world/path/0",
        "health/density",
    ):
        assert entity in listing


def test_frames_without_stamps_keep_their_own_files(tmp_path, bag_tool):
    def unstamped(messages):
        return [
            (topic, dataclasses.replace(each, header=header(0, "camera")))
            for topic, each in messages
        ]

    bag_tool(small_bag(tmp_path, change=unstamped), "--depth", tmp_path / "depth")
    assert {path.name for path in (tmp_path / "depth").iterdir()} == {"0.pfm", "0_1.pfm", "0_2.pfm"}


@pytest.mark.parametrize("storage", STORAGES)
def test_keeps_what_a_truncated_bag_has(storage, tmp_path, bag_tool):
    bag = small_bag(tmp_path, storage, 12, (320, 192))
    bag_tool(bag, tmp_path / "whole", "--topics", "depth/image")
    file = bag if bag.is_file() else max(bag.iterdir(), key=lambda path: path.stat().st_size)
    kept = file.read_bytes()[: file.stat().st_size * 2 // 3]
    file.write_bytes(kept)
    if storage == "mcap":
        (bag / "metadata.yaml").unlink()  # As after a power cut.
    assert "truncated" in bag_tool(bag, tmp_path / "part", "--topics", "depth/image", status=1)
    whole, part = (read_bag(tmp_path / name)["/depth/image"] for name in ("whole", "part"))
    assert 5 <= len(part) <= 8
    assert all(a.data.tobytes() == b.data.tobytes() for a, b in zip(whole, part, strict=False))
    assert file.read_bytes() == kept


@pytest.mark.parametrize("storage", STORAGES)
def test_a_mutated_bag_gives_a_warning_or_an_error_and_no_crash(storage, tmp_path):
    bag = small_bag(tmp_path, storage, 2, (8, 4))
    file = bag if bag.is_file() else next(path for path in bag.iterdir() if path.suffix != ".yaml")
    sound, chance, noticed = file.read_bytes(), random.Random(7), 0
    for _ in range(60):
        mutant = bytearray(sound[: chance.randrange(1, len(sound) * 2)])
        for _ in range(chance.randrange(8)):
            mutant[chance.randrange(len(mutant))] = chance.choice((0, 255, chance.randrange(256)))
        file.write_bytes(mutant)
        try:
            opened = Bag(file)
            for record in opened.records(opened.types):
                opened.message_of(record)
            opened.close()
            noticed += bool(opened.warnings)
        except ValueError:
            noticed += 1
    assert noticed >= 20


def test_lists_the_candidates_unless_there_is_one_pair(tmp_path, bag_tool):
    def renamed(*changes):
        return lambda messages: [
            (topic.replace(*change), each) for topic, each in messages for change in changes
        ]

    bag = small_bag(tmp_path, change=renamed(("stereo", "front"), ("stereo", "rear")))
    assert "--left /rear/left/image_raw --right /rear/right/image_raw" in bag_tool(
        bag, tmp_path / "out", status=1
    )
    assert "3 frames" in bag_tool(bag, tmp_path / "out", "--left", "rear/left/image_raw")
    shutil.rmtree(bag)
    bag = small_bag(tmp_path, change=renamed(("right", "other")))
    assert "\n  /stereo/other/image_raw" in bag_tool(bag, tmp_path / "next", status=1)
    assert "camera_info" in bag_tool(
        bag,
        tmp_path / "next",
        "--left",
        "stereo/other/image_raw",
        "--right",
        "stereo/left/image_raw",
        status=1,
    )
    assert not (tmp_path / "next").exists()


def test_goes_on_after_a_bad_frame_and_says_so(tmp_path, bag_tool):
    def spoil(messages):
        messages[0] = messages[0][0], image_message(numpy.zeros((96, 160, 3), numpy.uint8))
        messages[8] = messages[8][0], dataclasses.replace(messages[8][1], encoding="\x1b[2J")
        return messages[:-3] + messages[-2:]

    said = bag_tool(small_bag(tmp_path, frames=5, change=spoil), tmp_path / "out", status=1)
    assert "2 frames" in said and "1 images have no partner" in said and "encoding" in said
    assert "\x1b" not in said
    reports = [each.status[0] for each in read_bag(tmp_path / "out")["/diagnostics"]]
    assert ["encoding" in report.message for report in reports] == [False, True, False]


def test_refuses_before_any_work(tmp_path, bag_tool):
    bag = small_bag(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    for words, cause in (
        ((bag, bag), "exists already"),
        ((bag, bag / "out"), "inside the bag"),
        ((bag, "--depth", bag), "inside the bag"),
        ((bag,), "give OUT"),
        ((bag, "--depth", tmp_path / "a.pfm"), "give a folder"),
        ((bag, "--depth", tmp_path / "a", "--height", tmp_path / "a"), "the same files"),
        ((bag, "--scan", tmp_path / "{}.png"), ".csv"),
        ((bag, tmp_path / "out", "--voxel-size", "0"), "voxel_size"),
        ((bag, tmp_path / "out", "--calib", __file__), "test_bags.py"),
        ((bag, tmp_path / "out", "--rerun", tmp_path / "a.txt"), ".rrd"),
        ((__file__, tmp_path / "out"), "it is no bag"),
        ((tmp_path / "none", tmp_path / "out"), "no such file"),
    ):
        assert cause in bag_tool(*words, status=1)
    assert sorted(tmp_path.rglob("*")) == before
