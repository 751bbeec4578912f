# Programs through which the integration tests reach one part of Gharial.

add_executable(symbolize symbolize.c)
gharial_target(symbolize)
target_link_libraries(symbolize PRIVATE gharial_host dep::jansson)
set_target_properties(symbolize PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(infer_rules infer_rules.c)
gharial_target(infer_rules)
target_link_libraries(infer_rules PRIVATE gharial_agent)
set_target_properties(infer_rules PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
