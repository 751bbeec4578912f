# shellcheck shell=bash
# Building with CMake. Loaded by common.sh.

# Configures with the given CMake options, which the build folder then remembers.
configure() {
	local generator="Unix Makefiles"
	if have ninja; then generator=Ninja; fi
	# Unlike -G, the variable leaves an existing folder's choice alone.
	CMAKE_GENERATOR=${CMAKE_GENERATOR:-$generator} \
		cmake -S "${root:?}" -B "$GHARIAL_BUILD_DIR" --log-level=WARNING "$@" >&2
}

# Builds the given targets.
build() {
	cmake --build "$GHARIAL_BUILD_DIR" --parallel "$(nproc)" --target "$@" >&2
}
