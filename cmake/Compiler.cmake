# The language, warnings and output folders that every target shares.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
	-Wmissing-prototypes -Wvla)
if(GHARIAL_WERROR)
	add_compile_options(-Werror)
endif()
if(GHARIAL_FUZZ)
	set(GHARIAL_SANITIZE address,undefined,fuzzer-no-link)
endif()
if(GHARIAL_STATIC)
	add_compile_options(-ffunction-sections -fdata-sections)
	set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

# Gives one of the project's own targets its include root, feature macros and sanitizers.
# Workloads and examples do without: they stand for users' programs.
function(gharial_target name)
	target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
	target_compile_definitions(${name} PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64
		GHARIAL_VERSION="${PROJECT_VERSION}")
	target_compile_options(${name} PRIVATE -fstack-protector-strong)
	if(GHARIAL_SANITIZE)
		target_compile_options(${name} PRIVATE -fsanitize=${GHARIAL_SANITIZE}
			-fno-sanitize-recover=all -fno-omit-frame-pointer)
		target_link_options(${name} PRIVATE -fsanitize=${GHARIAL_SANITIZE})
	endif()
endfunction()

# A component: a static library of every C file in the calling folder and below it, but main.c.
function(gharial_component name)
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.c")
	list(FILTER sources EXCLUDE REGEX "/main\\.c$")
	add_library(${name} STATIC ${sources})
	gharial_target(${name})
	target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# glibc warns of each call, such as getpwnam(), that would load libraries into a static program.
function(gharial_link_statically name)
	target_link_options(${name} PRIVATE -static -s LINKER:--gc-sections
		$<$<BOOL:${GHARIAL_WERROR}>:LINKER:--fatal-warnings>)
endfunction()
