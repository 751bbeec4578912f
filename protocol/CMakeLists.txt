gharial_component(gharial_protocol dep::mbedtls dep::zstd)
