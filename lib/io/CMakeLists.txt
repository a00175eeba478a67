costvol_add_archive(
  SOURCES cloud_files.cpp field_files.cpp file.cpp flo.cpp image_files.cpp image_formats.cpp
          jpeg.cpp jpeg_segments.cpp kitti.cpp netpbm_header.cpp npy.cpp pfm.cpp png.cpp pnm.cpp
          source.cpp
  IMPORTS lib/ops
  LINKS PNG::PNG JPEG::JPEG)
add_subdirectory(calibration)
add_subdirectory(sequences)
