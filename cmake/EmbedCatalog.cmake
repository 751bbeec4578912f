# cmake -DFILES=LIST -DOUTPUT=FILE -P EmbedCatalog.cmake
# Writes the C file that defines what protocol/counters/catalog_data.h declares.

set(arrays "")
set(rows "")
foreach(path IN LISTS FILES)
	get_filename_component(name "${path}" NAME)
	string(MAKE_C_IDENTIFIER "text_${name}" array)
	file(READ "${path}" text)
	# The indentation goes and the lines stay, so that an error gives the right one.
	string(REGEX REPLACE "\n[\t ]+" "\n" text "${text}")
	string(HEX "${text}" hex)
	string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
	string(APPEND arrays "static const uint8_t ${array}[] = { ${bytes} };\n")
	string(APPEND rows "\t{ \"${name}\", { ${array}, sizeof(${array}) } },\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"protocol/counters/catalog_data.h\"\n\n${arrays}\n"
	"const struct catalog_data catalog_data[] = {\n${rows}\t{ 0 },\n};\n")
