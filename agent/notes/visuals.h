/* Images, which are sent a piece at a time so that samples need not wait for them. */
#pragma once

#include "agent/notes/state.h"

/** Sends what the link has room for, or in the last round all that is left. */
void visuals_end_round(struct notes *notes, bool is_last);
void visuals_deinit(struct notes *notes);
