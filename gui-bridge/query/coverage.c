#include "gui-bridge/query/coverage.h"

#include <inttypes.h>

/* An image that lacks names or lines for this share of the samples is worth a note. */
#define NOTABLE_PERCENT 5

/** Where threads begin, in the C libraries, the Go runtime and the kernel. */
static const char *const entry_names[] = {
	"_start",
	"_dl_start_user",
	"__libc_start_main",
	"__libc_start_main_impl",
	"__libc_start_call_main",
	"libc_start_main_stage2",
	"main",
	"start_thread",
	"thread_start",
	"clone",
	"__clone",
	"clone3",
	"__clone3",
	"runtime.goexit",
	"ret_from_fork",
	"ret_from_fork_asm",
	"kthread",
	"common_startup_64",
	"secondary_startup_64",
	"secondary_startup_64_no_verify",
	"__primary_switched",
	"__secondary_switched",
	"start_kernel",
	"secondary_start_kernel",
};

struct image_lack {
	uint32_t image;
	uint64_t samples;
};

static int compare_worst_first(const void *left, const void *right)
{
	const struct image_lack *a = left, *b = right;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: COMPARE(a->image, b->image);
}

static struct error *meets_need(struct resolver *resolver, uint32_t location,
				enum coverage_need need, bool *out)
{
	if (need == NEED_LINES) {
		struct source_frames frames;
		TRY(resolver_find_source(resolver, location, &frames));
		*out = frames.items[0].file != NULL;
	} else {
		uint32_t function;
		TRY(resolver_find(resolver, location, &function));
		*out = resolver_function(resolver, function)->resolved;
	}
	return NULL;
}

static struct error *add_lack(struct query *query, struct image_lack lack, enum coverage_need need,
			      struct findings *findings)
{
	const struct image_record *image = store_image(query->store, lack.image);
	struct image_status status;
	TRY(symbolizer_image_status(resolver_symbolizer(query->resolver), image->id, &status));
	const char *remedy = status.remedy;
	if (!remedy)
		remedy = image->kind == IMAGE_ELF
				 ? "give its unstripped file, built with -g, with --image"
				 : "look at their callers with --view tree";
	findings_add(findings, need == NEED_LINES ? "no-lines" : "unresolved-image", remedy,
		     "%s has no %s for %" PRIu64 " sample%s: %s", image_label(image),
		     need == NEED_LINES ? "source lines" : "function names", lack.samples,
		     lack.samples == 1 ? "" : "s",
		     status.reason ? status.reason : "its files do not describe that code");
	return NULL;
}

struct error *coverage_check_images(struct query *query, const struct stack_tally *tally,
				    enum coverage_need need, unsigned min_percent,
				    struct findings *findings, uint64_t *lacking)
{
	const struct store *store = query->store;
	AUTO(vector_deinit) VECTOR(struct image_lack) lacks = { 0 };
	if (!vector_resize(&lacks, store->images.count))
		return error_no_memory();
	for (uint32_t location = 0; location < tally->locations.count; location++) {
		uint64_t samples = tally->locations.items[location].samples;
		bool met = true;
		if (samples)
			TRY(meets_need(query->resolver, location, need, &met));
		if (met)
			continue;
		uint32_t image = store->locations.items[location].image;
		lacks.items[image].image = image;
		lacks.items[image].samples += samples;
		if (lacking)
			*lacking += samples;
	}
	vector_sort(&lacks, compare_worst_first);
	vector_for_each(lack, &lacks) {
		if (lack->samples && lack->samples * 100 >= tally->total.samples * min_percent)
			TRY(add_lack(query, *lack, need, findings));
	}
	return NULL;
}

struct error *coverage_note(struct query *query, const struct stack_tally *tally,
			    enum coverage_need need)
{
	return coverage_check_images(query, tally, need, NOTABLE_PERCENT, &query->notes, NULL);
}

static bool is_entry(const struct function *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(entry_names); i++) {
		if (function_has_name(function, entry_names[i]))
			return true;
	}
	return false;
}

enum stack_verdict {
	VERDICT_NOT_TAKEN,
	VERDICT_COMPLETE,
	VERDICT_CUT,
	VERDICT_BROKEN,
	VERDICT_OPEN,	 // the frame pointers ended here, and the outermost function will tell
	VERDICT_UNNAMED, // that has no name, as in a stripped C library, so its callee will tell
	VERDICT_COUNT,
};

static enum stack_verdict judge_root(size_t root)
{
	return root == STACK_END_NOT_TAKEN	  ? VERDICT_NOT_TAKEN
	       : root == STACK_END_COMPLETE	  ? VERDICT_COMPLETE
	       : root == STACK_END_FRAME_POINTERS ? VERDICT_OPEN
						  : VERDICT_CUT;
}

/** Turns the verdict on a stack's callers into that on the stack. */
static struct error *judge_frame(struct resolver *resolver, uint32_t location, uint8_t *verdict)
{
	if (*verdict != VERDICT_OPEN && *verdict != VERDICT_UNNAMED)
		return NULL;
	uint32_t number;
	TRY(resolver_find(resolver, location, &number));
	const struct function *function = resolver_function(resolver, number);
	if (is_entry(function))
		*verdict = VERDICT_COMPLETE;
	else if (!function->resolved && *verdict == VERDICT_OPEN)
		*verdict = VERDICT_UNNAMED;
	else
		*verdict = VERDICT_BROKEN;
	return NULL;
}

struct error *coverage_count_stacks(struct query *query, const struct stack_tally *tally,
				    struct stack_coverage *out)
{
	uint64_t samples[VERDICT_COUNT] = { 0 };
	AUTO(vector_deinit) VECTOR(uint8_t) verdicts = { 0 };
	if (!vector_resize(&verdicts, tally->stacks.count))
		return error_no_memory();
	for (size_t i = 0; i < verdicts.count; i++) {
		const struct store_stack *stack = &query->store->stacks.items[i];
		uint8_t *verdict = &verdicts.items[i];
		if (i < STACK_FIRST_ID) {
			*verdict = (uint8_t)judge_root(i);
			continue;
		}
		*verdict = verdicts.items[stack->parent];
		TRY(judge_frame(query->resolver, stack->location, verdict));
		samples[*verdict] += tally->stacks.items[i].samples;
	}
	*out = (struct stack_coverage){
		.complete = samples[VERDICT_COMPLETE],
		.broken = samples[VERDICT_BROKEN] + samples[VERDICT_UNNAMED],
		.cut = samples[VERDICT_CUT],
	};
	return NULL;
}
