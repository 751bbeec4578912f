add_subdirectory(tools)
add_subdirectory(unit)
add_subdirectory(workloads)

# The distribution's own Python comes first, because its packages install pytest for that one.
find_program(GHARIAL_PYTHON python3 HINTS /usr/bin)
if(GHARIAL_PYTHON)
	add_test(NAME integration COMMAND "${GHARIAL_PYTHON}" -B -m pytest
		WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
	set_tests_properties(integration PROPERTIES LABELS integration TIMEOUT 3600
		ENVIRONMENT "GHARIAL_BUILD_DIR=${PROJECT_BINARY_DIR}")
else()
	message(STATUS "python3 is missing, so the integration tests are left out")
endif()
