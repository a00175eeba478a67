"""All of the ROS 2 node that needs no ROS, and costvol-bag, which runs it on recorded bags.

Incoming messages are rclpy's or rosbags' objects, which have the same fields.
"""
