# Installs the library with a pkg-config file and a CMake package. Each finds the rest from its own
# place, so the installed tree may be moved, or used as a sysroot.

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/streamline_annotate")

install(TARGETS streamline_annotate streamline_annotate_shared EXPORT streamline_annotate-targets
	ARCHIVE COMPONENT annotate LIBRARY COMPONENT annotate
	INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES ${public_headers} TYPE INCLUDE COMPONENT annotate)
install(FILES ${drop_in} DESTINATION "${CMAKE_INSTALL_DATADIR}/gharial/drop-in" COMPONENT annotate)

install(EXPORT streamline_annotate-targets NAMESPACE streamline_annotate::
	DESTINATION "${package_folder}" COMPONENT annotate)
write_basic_package_version_file(streamline_annotate-config-version.cmake
	COMPATIBILITY SameMajorVersion)
install(FILES packaging/streamline_annotate-config.cmake
	"${CMAKE_CURRENT_BINARY_DIR}/streamline_annotate-config-version.cmake"
	DESTINATION "${package_folder}" COMPONENT annotate)

file(RELATIVE_PATH includedir_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
	"${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(packaging/streamline_annotate.pc.in streamline_annotate.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/streamline_annotate.pc"
	DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT annotate)
