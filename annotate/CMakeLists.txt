# The annotation library, with its header beside it, and an example.

find_package(Threads REQUIRED)

add_library(streamline_annotate STATIC streamline_annotate.c)
target_include_directories(streamline_annotate PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(streamline_annotate PUBLIC Threads::Threads)
set_target_properties(streamline_annotate PROPERTIES POSITION_INDEPENDENT_CODE ON
	ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
configure_file(streamline_annotate.h "${PROJECT_BINARY_DIR}/include/streamline_annotate.h" COPYONLY)

add_executable(gharial-example examples/fractal.c)
target_compile_options(gharial-example PRIVATE -O2 -g -fno-omit-frame-pointer)
target_link_libraries(gharial-example PRIVATE streamline_annotate)

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/feeders/CMakeLists.txt")
	add_subdirectory(feeders)
endif()
