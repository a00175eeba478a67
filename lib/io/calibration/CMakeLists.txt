costvol_add_archive(
  SOURCES entries.cpp kalibr.cpp kitti.cpp middlebury.cpp opencv.cpp parts.cpp read_rig.cpp ros.cpp
          yaml_values.cpp
  IMPORTS lib/geometry lib/io
  LINKS costvol_yaml costvol_xml)
