#include "agent/sources/polled/outbox.h"

void outbox_deinit(struct outbox *outbox)
{
	vector_deinit(&outbox->values);
}

static void hand_over(struct outbox *outbox, const struct counter_value *value)
{
	if (recorder_admit(outbox->recorder, LOST_COUNTER_VALUES, value->time_ns))
		recorder_add_value(outbox->recorder, value);
	else
		outbox->losses++;
}

void outbox_add(struct outbox *outbox, const struct counter_value *value)
{
	if (!value->process && vector_append(&outbox->values, *value))
		return;
	if (!value->process)
		outbox_send(outbox); // Without memory, the order must still hold.
	hand_over(outbox, value);
}

void outbox_send(struct outbox *outbox)
{
	vector_for_each(value, &outbox->values)
		hand_over(outbox, value);
	outbox->values.count = 0;
}
