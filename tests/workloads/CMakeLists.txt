# Each C file here is one program for the tests to profile, built as a user would build theirs: the
# same way in every build type, and without sanitizers. They land in the build's workloads/ folder.

find_package(Threads REQUIRED)
add_compile_options(-O2 -g -fno-omit-frame-pointer)
include_directories("${PROJECT_SOURCE_DIR}/annotate")

add_library(workloads_annotate STATIC "${PROJECT_SOURCE_DIR}/annotate/streamline_annotate.c")

file(GLOB sources CONFIGURE_DEPENDS "*.c")
foreach(source IN LISTS sources)
	get_filename_component(name "${source}" NAME_WE)
	add_executable(workload_${name} "${source}")
	target_compile_definitions(workload_${name} PRIVATE _GNU_SOURCE=)
	target_link_libraries(workload_${name} PRIVATE workloads_annotate Threads::Threads
		${CMAKE_DL_LIBS})
	set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name}
		RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/workloads")
endforeach()
