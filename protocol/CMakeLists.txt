find_package(Threads REQUIRED)
gharial_component(gharial_protocol dep::mbedtls dep::zstd dep::libxml2 Threads::Threads m)

file(GLOB catalog_files CONFIGURE_DEPENDS "counters/data/*.xml")
set(embed "${PROJECT_SOURCE_DIR}/cmake/EmbedCatalog.cmake")
add_custom_command(OUTPUT catalog_data.c
	COMMAND "${CMAKE_COMMAND}" "-DFILES=${catalog_files}" -DOUTPUT=catalog_data.c -P "${embed}"
	DEPENDS ${catalog_files} "${embed}" VERBATIM)
target_sources(gharial_protocol PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/catalog_data.c")
