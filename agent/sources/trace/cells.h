/* The probes' events on each core, and the amounts and levels that they come to. */
#pragma once

#include "agent/sources/trace/trace.h"

/** Starts to count on a core from @p time_ns on. */
struct error *cell_start(struct trace *trace, struct probe *probe, uint32_t cpu, uint64_t time_ns);

/** Takes the last reading and closes the event. Accepts a cell that has none. */
void cell_stop(struct trace *trace, struct probe *probe, uint32_t cpu);

/** Hands the recorder the amounts up to @p time_ns, if that is what the probe has. */
void cells_report_amounts(struct trace *trace, struct probe *probe, uint64_t time_ns);

/** Says the known levels again, if that is what the probe has. */
void cells_repeat_levels(struct trace *trace, struct probe *probe, uint64_t time_ns);

/** Says that a core's own level is unknown from here on, if that is what the probe has. */
void cell_forget_level(struct trace *trace, struct probe *probe, uint32_t cpu, uint64_t time_ns);
