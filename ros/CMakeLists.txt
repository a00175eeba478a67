# Installs the node with the Python package, where ROS 2's tools look for them.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(site lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
install(TARGETS costvol_python LIBRARY DESTINATION ${site}/costvol)
install(DIRECTORY ../python/costvol costvol_ros DESTINATION ${site} PATTERN __pycache__ EXCLUDE)

configure_file(stereo_node.in stereo_node @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/stereo_node DESTINATION lib/costvol)
install(DIRECTORY config launch DESTINATION share/costvol PATTERN __pycache__ EXCLUDE)

# ament_package() would write a CMake package in place of the library's own.
file(TOUCH ${CMAKE_CURRENT_BINARY_DIR}/costvol)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/costvol DESTINATION share/ament_index/resource_index/packages)
