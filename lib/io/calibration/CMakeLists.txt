costvol_add_archive(
  SOURCES entries.cpp npz.cpp parts.cpp read_rig.cpp syntax.cpp yaml.cpp
          basalt.cpp depthai.cpp kalibr.cpp kitti.cpp middlebury.cpp opencv.cpp orb_slam.cpp ros.cpp
          vins.cpp zed.cpp
  IMPORTS lib/geometry lib/io
  LINKS costvol_xml costvol_yaml ZLIB::ZLIB)
