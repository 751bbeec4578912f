/* Tells programs that already run to look for a new capture. annotate/gharial_abi.h says how. */
#pragma once

#include "protocol/base/error.h"

/** Rings every bell that this user can reach. A program's next annotation then finds us. */
struct error *bells_ring_all(void);
