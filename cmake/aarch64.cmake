# A toolchain file for Debian's cross compiler. COSTVOL_ARM_ROOT names a folder with the ARM libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES COSTVOL_ARM_ROOT)

set(CMAKE_FIND_ROOT_PATH ${COSTVOL_ARM_ROOT})
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(libraries ${COSTVOL_ARM_ROOT}/usr/lib/aarch64-linux-gnu:${COSTVOL_ARM_ROOT}/lib/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${libraries})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${COSTVOL_ARM_ROOT}/usr/include/aarch64-linux-gnu)
# Debian's GCC 12 says that it passes some structs differently from GCC 10.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=${libraries})
