"""The node, over DDS."""

import dataclasses
import os
import runpy
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import numpy
import pytest
import without_tf
import yaml
from rclpy.parameter import Parameter
from robot import Robot, frames_of, wait_for

import costvol
from costvol._ros.messages import TOPICS
from costvol._ros.processor import Processor
from recordings import (
    FIRST_STAMP,
    PERIOD,
    RECORDINGS,
    ROOT,
    ROS2,
    floats_of,
    header,
    messages_of,
    read_bag,
    recording,
    small_scene,
    write_bag,
)

ERROR, WARN = b"\2", b"\1"


def small_frames(count=4, **rig_changes):
    pairs, rig = small_scene(count)
    return frames_of(messages_of(pairs, dataclasses.replace(rig, **rig_changes)))


def with_left(frame, **changes):
    return [(frame[0][0], dataclasses.replace(frame[0][1], **changes)), *frame[1:]]


def distance_in(image):
    return pytest.approx(numpy.nanmedian(floats_of(image)), 0.01)


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_played_bag_gives_the_bits_of_the_command(name, tmp_path):
    source = recording(name)
    topics = read_bag(write_bag(tmp_path / "bag", source.messages()))
    frames = [list(zip(topics, frame, strict=True)) for frame in zip(*topics.values(), strict=True)]
    values = {} if source.has_info else {"calib": [str(path) for path in source.calibration]}
    with Robot("depth/image", **values) as robot:
        for frame, depth in zip(
            frames, source.depths_by_command(tmp_path / "command"), strict=True
        ):
            assert floats_of(robot.answer(frame, "depth/image")).tobytes() == depth.tobytes()


def test_each_topic_arrives_with_the_left_images_stamp():
    with Robot(*TOPICS, preset="fast", ground_plane=[0, -1, 0, 1]) as robot:
        for frame in small_frames(2):
            cloud = robot.answer(frame, "points2")
        assert wait_for(
            lambda: all(
                robot.heard[topic] and robot.heard[topic][-1].header.stamp == cloud.header.stamp
                for topic in TOPICS
            )
        )
        last = {topic: robot.heard[topic][-1] for topic in TOPICS}
        assert (cloud.header.frame_id, len(cloud.data)) == ("left_optical", 160 * 96 * 32)
        assert distance_in(last["disparity"].image) == 8
        assert len(last["voxels"].data) == 12 * last["voxels"].width > 0
        assert min(filter(numpy.isfinite, last["scan"].ranges)) == pytest.approx(2, 0.02)
        assert last["odom"].pose.pose.position.y == pytest.approx(-0.04, abs=0.01)
        assert [each.child_frame_id for each in without_tf.published][-2:] == [
            "left_optical_scan",
            "costvol_odom",
        ]
        assert robot.says("OK").level == b"\0"


def test_computes_only_what_has_subscribers():
    frames = small_frames()
    with mock.patch.object(
        Processor, "process", autospec=True, side_effect=Processor.process
    ) as spy:
        with Robot(preset="fast") as robot:
            robot.send(frames[0])
            robot.says("nothing has subscribers")
            assert not spy.called
            robot.listen("scan")
            robot.answer(frames[1], "scan")
            assert spy.call_args.args[-1] == {"scan"}


def test_drops_old_frames_and_counts_them():
    frames, release, seen = small_frames(12), threading.Event(), []

    def held_up(processor, pair, *rest, _process=Processor.process):
        seen.append(pair.left.header.stamp.nanosec)
        release.wait(30)
        return _process(processor, pair, *rest)

    with (
        mock.patch.object(Processor, "process", held_up),
        Robot("depth/image", preset="fast") as robot,
    ):
        robot.send(frames[0])
        assert wait_for(lambda: seen)
        for count, frame in enumerate(frames[1:]):
            robot.send(frame)
            assert wait_for(
                lambda count=count: robot.node._stereo._health.counts["dropped"] == count
            )
        assert robot.says("dropped").level == WARN
        release.set()
        assert wait_for(lambda: robot.counts()["frames"] == "2")
        assert (seen, robot.counts()["dropped"]) == ([0, 11 * PERIOD % 10**9], "10")


def test_goes_on_after_each_fault():
    frames = iter(small_frames(20))
    with Robot("depth/image", preset="fast", camera_timeout=1) as robot:
        robot.send(next(frames)[:2])
        assert robot.says("no camera_info").level == ERROR
        for changes, cause in (
            ({"encoding": "h264"}, "encoding is 'h264'"),
            ({"step": 7}, "step is 7"),
            ({"data": numpy.zeros(100, numpy.uint8)}, "data has 100 bytes"),
            ({"data": numpy.zeros(160 * 96 * 3, numpy.uint8)}, "blank"),
        ):
            assert distance_in(robot.answer(next(frames), "depth/image")) == 2
            robot.send(with_left(next(frames), **changes))
            assert robot.says(cause).level == ERROR

        robot.heard["/diagnostics"].clear()
        assert robot.says("no images come from the right camera").level == ERROR
        wider = small_frames(20, baseline=0.32)
        robot.send(wider[18][2:])
        robot.says("right camera_info has changed")
        assert distance_in(robot.answer(wider[19], "depth/image")) == 4


def test_parameters_are_checked_and_change_while_it_runs():
    frames = small_frames()
    with Robot("depth/image", preset="fast") as robot:
        assert distance_in(robot.answer(frames[0], "depth/image")) == 2
        for name, value in (
            ("preset", "best"),
            ("voxel_size", -1.0),
            ("max_depth", "far"),
            ("threads", 0.5),
            ("calib", "none.yaml"),
            ("left_namespace", "a b"),
            ("up", [0.0, 1.0]),
        ):
            (result,) = robot.node.set_parameters([Parameter(name, value=value)])
            assert not result.successful and (name in result.reason or value in result.reason)
        changes = Parameter("max_depth", value=1), Parameter("preset", value="Accurate")
        assert robot.node.set_parameters_atomically(changes).successful
        assert numpy.nanmedian(floats_of(robot.answer(frames[1], "depth/image"))) == numpy.inf


def test_finds_compressed_images_and_pairs_them_by_the_nearest_stamp(tmp_path):
    def compressed(topic, image):
        costvol.write_png(tmp_path / "a.png", image.data.reshape(96, 160, 3))
        stamp = (
            image.header.stamp.sec * 10**9
            + image.header.stamp.nanosec
            + 3 * 10**6 * ("right" in topic)
        )
        kind = ROS2.types["sensor_msgs/msg/CompressedImage"]
        data = numpy.fromfile(tmp_path / "a.png", numpy.uint8)
        return topic.replace("_raw", "_rect/compressed"), kind(header(stamp, "camera"), "png", data)

    frames = [
        [compressed(*frame[0]), compressed(*frame[1]), *frame[2:]] for frame in small_frames(9)
    ]
    with Robot("depth/image", preset="fast", approximate_sync=False, camera_timeout=0.7) as robot:
        robot.advertise(frames[0])
        for frame in frames[:6]:
            robot.send(frame)
            robot.status()
        robot.says("stamps are 0.003 s or more apart")
        robot.node.set_parameters([Parameter("approximate_sync", value=True)])
        assert distance_in(robot.answer(frames[7], "depth/image")) == 2


def test_the_program_stops_cleanly_and_refuses_bad_parameters():
    start = "import sys, without_tf; from costvol_ros.node import main; sys.exit(main())"
    words = [
        sys.executable,
        "-c",
        start,
        "--ros-args",
        "--params-file",
        ROOT / "ros/config/params.yaml",
        "-p",
    ]
    refused = subprocess.run([*words, "max_range:=-1"], capture_output=True, text=True, timeout=60)
    assert refused.returncode == 2 and "max_range is -1" in refused.stderr
    with subprocess.Popen(
        [*words, "camera_timeout:=0.1"], stderr=subprocess.PIPE, text=True
    ) as node:
        assert any("no images come" in line for line in node.stderr)
        node.send_signal(signal.SIGINT)
        assert node.wait(30) == 0


def test_the_launch_file_and_rviz_name_what_the_node_has():
    """ROS's launch and RViz themselves are not among the tests' packages."""
    modules = (
        "launch",
        "launch.actions",
        "launch.conditions",
        "launch.substitutions",
        "launch_ros.actions",
        "launch_ros.substitutions",
    )
    with mock.patch.dict(sys.modules, {name: mock.MagicMock() for name in modules}):
        launch = runpy.run_path(str(ROOT / "ros/launch/stereo.launch.py"))
        launch["generate_launch_description"]()
    with Robot() as robot:
        for name, (default, _) in launch["PARAMETERS"].items():
            assert robot.node.get_parameter(name).value == yaml.safe_load(default)
        manager = yaml.safe_load((ROOT / "ros/config/stereo.rviz").read_text())[
            "Visualization Manager"
        ]
        assert (
            manager["Global Options"]["Fixed Frame"] == robot.node.get_parameter("odom_frame").value
        )
    for display in manager["Displays"][1:]:
        assert (
            TOPICS[display["Topic"]["Value"]].type.rpartition("/")[2]
            == display["Class"].partition("/")[2]
        )


@pytest.mark.skipif(
    not os.environ.get("COSTVOL_SLOW_TESTS"), reason="COSTVOL_SLOW_TESTS is not set"
)
def test_memory_is_flat_over_5000_frames():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    frames = frames_of(messages_of(*small_scene(2, (64, 32))))
    with Robot(*TOPICS, preset="fast", threads=1, max_disparity=15, force=True) as robot:
        for index in range(5500):
            if index == 500:
                before = resident_bytes()
            stamped = header(FIRST_STAMP + index * PERIOD, "camera")
            robot.answer(
                [
                    (topic, dataclasses.replace(each, header=stamped))
                    for topic, each in frames[index % 2]
                ],
                "points2",
            )
        assert resident_bytes() - before < 2 << 20
