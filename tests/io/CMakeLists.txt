costvol_add_tests(calibration_test.cpp files_test.cpp fuzz_inputs_test.cpp fuzz/targets.cpp
  image_formats_test.cpp rig_formats_test.cpp sequence_test.cpp)

if(COSTVOL_BUILD_FUZZERS)
  foreach(name calibration fields headers)
    add_executable(costvol_fuzz_${name} fuzz/main.cpp fuzz/targets.cpp)
    set_target_properties(costvol_fuzz_${name} PROPERTIES OUTPUT_NAME fuzz-${name})
    costvol_compile_options(costvol_fuzz_${name})
    costvol_use_internals(costvol_fuzz_${name})
    target_compile_definitions(costvol_fuzz_${name} PRIVATE COSTVOL_FUZZ_TARGET=try_${name})
    target_link_options(costvol_fuzz_${name} PRIVATE -fsanitize=fuzzer)
    costvol_import_archives(costvol_fuzz_${name} PRIVATE lib/io/calibration)
  endforeach()
endif()
