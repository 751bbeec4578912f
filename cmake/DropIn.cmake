# cmake -DOUTPUT=FOLDER -P DropIn.cmake
# Writes the annotation library as two files that need no other: streamline_annotate.h, and a
# streamline_annotate.c with every other header of ours in the place of its first #include.

cmake_minimum_required(VERSION 3.18)
if(NOT OUTPUT)
	message(FATAL_ERROR "usage: cmake -DOUTPUT=FOLDER -P ${CMAKE_CURRENT_LIST_FILE}")
endif()
get_filename_component(sources "${CMAKE_CURRENT_LIST_DIR}/../annotate" REALPATH)
get_filename_component(OUTPUT "${OUTPUT}" REALPATH)
if(OUTPUT STREQUAL sources)
	message(FATAL_ERROR "OUTPUT is ${sources}, whose files would be overwritten")
endif()

file(READ "${sources}/streamline_annotate.c" rest)
set(done "")
set(seen "")
while(rest MATCHES "\n#include \"([^\"]+)\"[^\n]*")
	set(line "${CMAKE_MATCH_0}")
	set(header "${CMAKE_MATCH_1}")
	string(FIND "${rest}" "${line}" start)
	string(LENGTH "${line}" length)
	math(EXPR end "${start} + ${length}")
	string(SUBSTRING "${rest}" 0 ${start} before)
	string(SUBSTRING "${rest}" ${end} -1 rest)
	string(APPEND done "${before}")

	if(header IN_LIST seen)
		continue()
	endif()
	list(APPEND seen "${header}")
	if(header STREQUAL "streamline_annotate.h")
		string(APPEND done "${line}")
	else()
		file(READ "${sources}/${header}" text)
		string(PREPEND rest "\n/* ${header} begins */\n${text}/* ${header} ends */")
	endif()
endwhile()

# The files leave this tree, so the licence goes with them.
file(READ "${sources}/../LICENSE" licence)
string(STRIP "${licence}" licence)
string(REPLACE "\n" "\n * " licence "${licence}")
string(REPLACE " * \n" " *\n" licence "${licence}")

file(WRITE "${OUTPUT}/streamline_annotate.c" "/*
 * Gharial's annotation library, which needs only streamline_annotate.h beside it. This file is
 * generated from the annotate/ folder of Gharial's sources: make changes there.
 *
 * ${licence}
 */

/* Clang lets an inline function go unused only in a header. */
#ifdef __clang__
#pragma clang diagnostic ignored \"-Wunused-function\"
#endif

${done}${rest}")
file(READ "${sources}/streamline_annotate.h" text)
file(WRITE "${OUTPUT}/streamline_annotate.h" "${text}")
