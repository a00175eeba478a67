"""Starts the node, with stereo_image_proc's names for the arguments that both have."""

from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription

PARAMETERS = {
    "left_namespace": ("left", "Where the left camera's topics are"),
    "right_namespace": ("right", "Where the right camera's are"),
    "approximate_sync": ("True", "Pair images by the nearest stamp"),
    "use_color": ("True", "Whether points2 has colours"),
    "preset": ("accurate", "fast or accurate"),
    "use_sim_time": ("False", "For a simulation, or a bag that is played with --clock"),
}


def generate_launch_description() -> LaunchDescription:
    share = FindPackageShare("costvol")
    arguments = {
        "namespace": ("", "Of the stereo camera"),
        "params_file": (
            PathJoinSubstitution([share, "config", "params.yaml"]),
            "Parameters, which overrule these arguments",
        ),
        "rviz": ("False", "Also start RViz"),
        **PARAMETERS,
    }
    namespace = LaunchConfiguration("namespace")
    stereo = Node(
        package="costvol",
        executable="stereo_node",
        namespace=namespace,
        parameters=[
            {name: LaunchConfiguration(name) for name in PARAMETERS},
            LaunchConfiguration("params_file"),
        ],
        output="screen",
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", PathJoinSubstitution([share, "config", "stereo.rviz"])],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription([*declarations, stereo, rviz])
