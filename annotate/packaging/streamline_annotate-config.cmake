# find_package(streamline_annotate) gives the targets streamline_annotate::static and
# streamline_annotate::shared.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/streamline_annotate-targets.cmake")
