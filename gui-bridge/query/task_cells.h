/* Cells that tell a coprocessor from a Linux task, by the pid or tid that the capture gives it. */
#pragma once

#include <inttypes.h>

#include "gui-bridge/query/table.h"
#include "protocol/format/coprocessor_records.h"

static inline struct cell task_id_cell(uint32_t id)
{
	return pid_is_coprocessor(id) ? cell_none() : cell_number(id);
}

static inline struct cell task_coprocessor_cell(uint32_t pid)
{
	return pid_is_coprocessor(pid) ? cell_number(coprocessor_cpu(pid)) : cell_none();
}

/** The same for people. */
static inline struct cell task_coprocessor_label(struct table *table, uint32_t pid)
{
	return pid_is_coprocessor(pid)
		       ? table_format_text(table, "cpu %" PRIu32, coprocessor_cpu(pid))
		       : cell_text("");
}
