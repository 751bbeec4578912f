# The Java binding: a jar, and beside it a JNI library that holds the annotation library.
#
# A cross build uses this machine's JDK too, but only its compiler and jni.h, which is the same for
# every Linux. Nothing links against a JDK's libraries, so FindJNI, which wants them, is not used.

find_package(Java 1.8 QUIET COMPONENTS Development)
if(Java_FOUND)
	get_filename_component(jdk "${Java_JAVAC_EXECUTABLE}" REALPATH)
	get_filename_component(jdk "${jdk}/../.." ABSOLUTE)
endif()
if(NOT Java_FOUND OR NOT EXISTS "${jdk}/include/linux/jni_md.h")
	message(STATUS "Skipping the Java binding: found no JDK 8 or later, with its jni.h")
	return()
endif()

add_library(gharial_annotate_jni MODULE binding.c)
target_include_directories(gharial_annotate_jni SYSTEM PRIVATE "${jdk}/include"
	"${jdk}/include/linux")
target_link_libraries(gharial_annotate_jni PRIVATE streamline_annotate)
annotate_shared_object(gharial_annotate_jni "${CMAKE_CURRENT_SOURCE_DIR}/binding.map")

include(UseJava)
# Newer compilers warn that they will one day stop building for Java 8.
set(CMAKE_JAVA_COMPILE_FLAGS -encoding UTF-8 -Xlint:all,-options)
if(Java_VERSION VERSION_GREATER_EQUAL 9)
	list(APPEND CMAKE_JAVA_COMPILE_FLAGS --release 8)
endif()
file(GLOB sources CONFIGURE_DEPENDS src/gharial/annotate/*.java)
add_jar(gharial-annotate SOURCES ${sources} OUTPUT_DIR "${PROJECT_BINARY_DIR}/lib")

install(TARGETS gharial_annotate_jni LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}"
	COMPONENT annotate)
install_jar(gharial-annotate DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT annotate)
