/*
 * Brings a core that Linux does not run on, such as a Cortex-M or a DSP, into a Gharial capture. A
 * feeder is a Linux program that can read that core's program counter. It links the annotation
 * library, and declares the core and its firmware once, whether or not a capture runs:
 *
 *     ANNOTATE_SETUP;
 *     gator_aux_core(0, "m4", 1000000);
 *     gator_aux_image(0, "/lib/firmware/m4.elf", 0, 0);
 *     for (;;)
 *             gator_aux_sample(0, gator_get_time(), read_program_counter());
 *
 * The calls are as well-mannered as annotations. Times are those of gator_get_time().
 */
#ifndef GATOR_AUX_H
#define GATOR_AUX_H

#include "streamline_annotate.h"

#ifdef __cplusplus
extern "C" {
#endif

struct gator_aux_point {
	uint64_t time;
	uint64_t program_counter;
};

/** @p core is the feeder's own number for it. Each sample stands for @p period_ns of its time. */
GATOR_API void gator_aux_core(uint32_t core, const char *name, uint64_t period_ns);

/**
 * From @p since on, or with 0 all along, the core runs the ELF file at @p path, loaded @p bias
 * bytes above the file's addresses. With NULL it runs nothing that is known. The file is opened
 * now, so it may be replaced afterwards. Returns 0 or an errno value.
 */
GATOR_API int gator_aux_image(uint32_t core, const char *path, uint64_t since, uint64_t bias);

GATOR_API void gator_aux_sample(uint32_t core, uint64_t time, uint64_t program_counter);
GATOR_API void gator_aux_samples(uint32_t core, const struct gator_aux_point *points, size_t count);

/** Whether any capture hears this thread, so that a feeder can leave the core alone otherwise. */
GATOR_API int gator_aux_is_capturing(void);

#ifdef GATOR_ANNOTATE_DISABLE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
GATOR_API void gator_aux_core(uint32_t core, const char *name, uint64_t period_ns) {}
GATOR_API int gator_aux_image(uint32_t core, const char *path, uint64_t since, uint64_t bias)
	{ return 0; }
GATOR_API void gator_aux_sample(uint32_t core, uint64_t time, uint64_t program_counter) {}
GATOR_API void gator_aux_samples(uint32_t core, const struct gator_aux_point *points,
	size_t count) {}
GATOR_API int gator_aux_is_capturing(void) { return 0; }
// clang-format on
#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#endif
