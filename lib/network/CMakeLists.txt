costvol_add_archive(
  SOURCES built_in.cpp design.cpp weights.cpp workspace.cpp
  IMPORTS lib/ops kernels/network
  LINKS ZLIB::ZLIB)

set(weights ${PROJECT_SOURCE_DIR}/data/weights)
set_source_files_properties(built_in.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "COSTVOL_WEIGHTS=\"${weights}\""
  OBJECT_DEPENDS "${weights}/stereo.weights;${weights}/flow.weights")
