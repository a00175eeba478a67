"""costvol's ROS 2 node: the part that needs rclpy. The rest is in costvol._ros."""
