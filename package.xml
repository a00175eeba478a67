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

  <export>
    <build_type>cmake</build_type>
  </export>
</package>
