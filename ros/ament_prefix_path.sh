# colcon sources this. ROS 2's tools search this variable, which it sets only for ament's packages.
export AMENT_PREFIX_PATH="$COLCON_CURRENT_PREFIX${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
