gharial_component(gharial_agent gharial_protocol)

add_executable(gatord cli/main.c)
gharial_target(gatord)
target_link_libraries(gatord PRIVATE gharial_agent)
install(TARGETS gatord)
