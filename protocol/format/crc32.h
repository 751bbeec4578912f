/* The CRC-32 of zlib, PNG and GNU debug links. */
#pragma once

#include "protocol/base/bytes.h"

/** Start with a @p crc of 0, and pass each result on to the next call. */
uint32_t crc32_update(uint32_t crc, struct bytes bytes);
