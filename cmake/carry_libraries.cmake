# Copies the shared libraries that `module` needs into the wheel, so that it also runs where they
# are not installed. They get names of their own, or the loader would take whichever copy another
# package had loaded first, or hand ours to that package.
file(GET_RUNTIME_DEPENDENCIES MODULES ${built_module} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_INCLUDE_REGEXES "^lib(hwy|png|jpeg|deflate|yaml-cpp|tinyxml2)" PRE_EXCLUDE_REGEXES ".")
cmake_path(REPLACE_FILENAME module libs OUTPUT_VARIABLE folder)
file(MAKE_DIRECTORY ${folder})
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  string(REGEX REPLACE "^lib" "libcostvol-" own_name ${name})
  file(COPY_FILE ${library} ${folder}/${own_name})
  execute_process(COMMAND ${patchelf} --set-soname ${own_name} ${folder}/${own_name}
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${patchelf} --replace-needed ${name} ${own_name} ${module}
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
