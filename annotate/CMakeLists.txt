# The library is built into each program, as users build it, so here there is only the example.

find_package(Threads REQUIRED)

add_executable(gharial-example examples/fractal.c streamline_annotate.c)
target_include_directories(gharial-example PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(gharial-example PRIVATE -O2 -g -fno-omit-frame-pointer)
target_link_libraries(gharial-example PRIVATE Threads::Threads)
