# shellcheck shell=bash
# What every script starts with: strict mode, the folders, messages and root.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
GHARIAL_BUILD_DIR=$(realpath -m "${GHARIAL_BUILD_DIR:-$root/build}")
export GHARIAL_BUILD_DIR
if [[ ${GHARIAL_APT_SOURCES:-} ]]; then GHARIAL_APT_SOURCES=$(realpath -e "$GHARIAL_APT_SOURCES"); fi

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment at the top of the calling script.
usage() {
	sed -n '1d; /^#/!q; s/^# \?//p' "$0"
}

show_help_if_asked() {
	if [[ ${1:-} == --help || ${1:-} == -h ]]; then
		usage
		exit
	fi
}

have() {
	command -v "$1" >/dev/null
}

# Asks for the password if sudo wants one.
can_be_root() {
	((EUID == 0)) || { have sudo && sudo true; }
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# The distribution's Python, for which its packages install modules.
python=$(PATH=/usr/bin:$PATH command -v python3 || echo /usr/bin/python3)

# Runs Python on this build.
# With --root first, runs it as root if it can.
run_python() {
	local runner=(env)
	if [[ $1 == --root ]]; then
		shift
		if ((EUID != 0)); then
			say "seeing the kernel and other users' programs takes root, so this uses sudo"
			if can_be_root; then runner=(sudo env); else say "going on without root"; fi
		fi
	fi
	"${runner[@]}" GHARIAL_BUILD_DIR="$GHARIAL_BUILD_DIR" CI="${CI:-}" \
		GHARIAL_APT_SOURCES="${GHARIAL_APT_SOURCES:-}" \
		XDG_CACHE_HOME="${XDG_CACHE_HOME:-$HOME/.cache}" "$python" -B "$@"
}

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/build.sh
source "$root/scripts/lib/build.sh"
