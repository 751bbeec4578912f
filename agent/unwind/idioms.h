/* Short runs of instructions that are known by sight, because tables tend to leave them out. */
#pragma once

#include "agent/unwind/rule.h"

/** The way back from a signal handler, or the end of a thread. These outrank any table. */
struct unwind_rule idioms_find_system_call(enum machine machine, struct code_reader *code,
					   struct code_point point);

/** On x86-64, where a frame pointer would mislead: PLT stubs, and a function's two ends. */
struct unwind_rule idioms_find_frameless(enum machine machine, struct code_reader *code,
					 struct code_point point);
