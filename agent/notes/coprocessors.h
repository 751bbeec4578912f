/*
 * Cores that Linux does not run on, as feeders describe them. The terms are those of notes.h, but
 * any time may lie outside the capture.
 */
#pragma once

#include "agent/notes/notes.h"

struct source_context;
struct coprocessors;

struct error *coprocessors_create(struct source_context *context, struct coprocessors **out);

/** Accepts NULL. */
void coprocessors_destroy(struct coprocessors *coprocessors);

/** Call it after each round's last addition. */
struct error *coprocessors_end_round(struct coprocessors *coprocessors, bool is_last);

void coprocessors_define(struct coprocessors *coprocessors, struct author author,
			 const struct gharial_aux_core *core, struct bytes name);

/** It takes @p fd: the parcel as the feeder sent it, which is unchecked, or -1 without one. */
void coprocessors_add_image(struct coprocessors *coprocessors, struct author author,
			    const struct gharial_aux_image *image, int fd, struct bytes path);

void coprocessors_add_sample(struct coprocessors *coprocessors, struct author author, uint32_t core,
			     uint64_t time_ns, uint64_t program_counter);
