foreach(folder core eval flow geometry io matching motion network ops pipelines stereo)
  add_subdirectory(${folder})
endforeach()

# Makes a library for users, static or shared, from the objects of private archives.
function(costvol_add_public_library target name)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} ${objects})
  add_library(costvol::${name} ALIAS ${target})
  set(symbols ${PROJECT_SOURCE_DIR}/cmake/exported_symbols.map)
  # Structs of options may grow with each minor version, so each has its own soname.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} LINKER_LANGUAGE CXX LINK_DEPENDS ${symbols} INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${symbols} LINKER:--exclude-libs,ALL LINKER:--as-needed)
  if(COSTVOL_SANITIZE)
    target_link_options(${target} PUBLIC -fsanitize=${COSTVOL_SANITIZE})
  endif()
endfunction()

get_property(paths GLOBAL PROPERTY COSTVOL_ARCHIVES)
costvol_archive_targets(archives ${paths})
if(COSTVOL_FETCHED_HIGHWAY)
  costvol_add_public_library(costvol costvol ${archives} hwy)
else()
  costvol_add_public_library(costvol costvol ${archives})
  target_link_libraries(costvol PRIVATE ${COSTVOL_HIGHWAY_LIBRARY})
endif()
target_include_directories(costvol PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(costvol
  PUBLIC Eigen3::Eigen
  PRIVATE PNG::PNG ZLIB::ZLIB JPEG::JPEG Threads::Threads costvol_deflate costvol_yaml costvol_xml)
if(COSTVOL_WITH_CUDA)
  target_link_libraries(costvol PRIVATE
    $<BUILD_INTERFACE:CUDA::cudart_static> $<INSTALL_INTERFACE:costvol::cuda_runtime>)
endif()

# All of costvol::costvol with its hidden symbols, for the programs of this project.
add_library(costvol_archives INTERFACE)
target_link_libraries(costvol_archives INTERFACE ${archives})

if(COSTVOL_WITH_OPENCV)
  add_subdirectory(opencv)
endif()
