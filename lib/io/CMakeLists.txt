costvol_add_archive(
  SOURCES cloud_files.cpp field_files.cpp file.cpp flo.cpp image_files.cpp jpeg.cpp jpeg_segments.cpp kitti.cpp
          npy.cpp pfm.cpp png.cpp source.cpp
  IMPORTS lib/ops
  LINKS PNG::PNG JPEG::JPEG)
add_subdirectory(calibration)
add_subdirectory(sequences)
