# What the toolchain files share. With your own SDK, set CMAKE_C_COMPILER and CMAKE_SYSROOT.

set(CMAKE_SYSTEM_NAME Linux)
if(NOT CMAKE_C_COMPILER)
	set(CMAKE_C_COMPILER ${triplet}-gcc)
endif()
set(CMAKE_C_COMPILER_TARGET ${triplet}) # for Clang

# With a sysroot, this machine's own libraries are never taken for the board's.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
