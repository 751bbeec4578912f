/* Single markers that come as offers, from `gatord --mark`. */
#pragma once

#include "agent/sources/annotate/round.h"

struct mark {
	struct sender sender;
	bool launched; // it knows the capture's token
	uint64_t time_ns;
	uint64_t arrived_ns;
	char name[TASK_NAME_SIZE];
	struct buffer text;
};

/** They wait a round, until the tasks are known up to their arrival. */
typedef VECTOR(struct mark) mark_list;

void marks_deinit(mark_list *marks);

/** False if the offer is malformed. */
bool marks_add(mark_list *marks, const struct delivery *delivery, bool launched);

void marks_record(mark_list *marks, const struct round *round);
