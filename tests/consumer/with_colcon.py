"""Finds the node as ROS 2's tools do, in a workspace that has been sourced, and starts it."""

import signal
import subprocess
import sys
from pathlib import Path

from ament_index_python import get_package_prefix, get_package_share_directory

import costvol

prefix, share = Path(get_package_prefix("costvol")), Path(get_package_share_directory("costvol"))
assert Path(costvol.__file__).is_relative_to(prefix)
assert (share / "launch/stereo.launch.py").is_file() and (share / "config/stereo.rviz").is_file()
assert list(prefix.glob("lib*/cmake/costvol/costvol-config.cmake"))

# The program itself, but with the tests' stand-in for tf2_msgs.
start = f"import runpy, without_tf; runpy.run_path('{prefix}/lib/costvol/stereo_node')"
arguments = "--ros-args", "--params-file", share / "config/params.yaml", "-p", "camera_timeout:=0.1"
folder = Path(__file__).parents[1] / "ros"
node = subprocess.Popen(
    [sys.executable, "-c", start, *arguments], cwd=folder, stderr=subprocess.PIPE, text=True
)
assert any("no images come from the left camera" in line for line in node.stderr)
node.send_signal(signal.SIGINT)
assert node.wait(30) == 0
print("The workspace's node starts and stops.")
