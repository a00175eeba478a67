<?xml version="1.0"?>
<package format="3">
  <name>costvol</name>
  <version>0.2.0</version>
  <description>Stereo matching, optical flow and cost volumes on CPU and CUDA</description>
  <!-- The format demands an address and a licence. The project has named neither. -->
  <maintainer email="maintainers@costvol.invalid">The costvol maintainers</maintainer>
  <license>NOASSERTION</license>

  <buildtool_depend>cmake</buildtool_depend>
  <!-- CMake fetches Highway where the system has none. -->
  <buildtool_depend>git</buildtool_depend>
  <depend>eigen</depend>
  <depend>libjpeg</depend>
  <depend>libopencv-dev</depend>
  <depend>libpng-dev</depend>
  <!-- It brings libdeflate-dev, which the library needs too. -->
  <depend>libtiff-dev</depend>
  <depend>tinyxml2</depend>
  <depend>yaml-cpp</depend>

  <!-- The ROS 2 node. It also needs nanobind 2.10, which only pip has. -->
  <build_depend condition="$ROS_VERSION == 2">python3-dev</build_depend>
  <exec_depend condition="$ROS_VERSION == 2">diagnostic_msgs</exec_depend>
  <exec_depend condition="$ROS_VERSION == 2">launch_ros</exec_depend>
  <exec_depend condition="$ROS_VERSION == 2">nav_msgs</exec_depend>
  <exec_depend condition="$ROS_VERSION == 2">python3-numpy</exec_depend>
  <exec_depend condition="$ROS_VERSION == 2">rclpy</exec_depend>
  <exec_depend condition="$ROS_VERSION == 2">sensor_msgs</exec_depend>
  <exec_depend condition="$ROS_VERSION == 2">stereo_msgs</exec_depend>
  <exec_depend condition="$ROS_VERSION == 2">tf2_msgs</exec_depend>

  <export>
    <build_type>cmake</build_type>
  </export>
</package>
