costvol_add_archive(
  SOURCES cloud_files.cpp field_files.cpp file.cpp flo.cpp image_files.cpp image_formats.cpp
          jpeg.cpp jpeg_segments.cpp kitti.cpp netpbm_header.cpp npy.cpp obstacle_files.cpp pfm.cpp
          png.cpp png_plain.cpp png_writer.cpp pnm.cpp pose_files.cpp source.cpp
  IMPORTS lib/ops
  LINKS PNG::PNG JPEG::JPEG costvol_deflate)
add_subdirectory(calibration)
add_subdirectory(sequences)
