/* Signals as events of the loop. */
#pragma once

#include "agent/system/loop.h"

/** Embed one, like a watch. */
struct signals {
	struct watch watch;
	struct loop *loop; // NULL until it is initialized
	void (*received)(struct signals *signals, int number);
};

/** Blocks the signals in @p numbers, which ends with 0, for good, and calls back for each. */
struct error *signals_init(struct signals *signals, struct loop *loop, const int *numbers,
			   void (*received)(struct signals *signals, int number));

/** Accepts all zeros. */
void signals_deinit(struct signals *signals);

/** SIGHUP, or 0 under nohup, where blocking it would queue it although it is ignored. */
int signals_hang_up(void);
