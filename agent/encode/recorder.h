/*
 * Turns what the sources find into the frames of a capture: it interns stacks and strings, states
 * each process, thread and image in the epochs that use it, and counts what has to be dropped.
 *
 * While the sink is congested, samples and annotations are dropped here and recorded as losses, so
 * sources just keep draining. The calls that add data cannot fail: the first error is kept, and
 * recorder_flush() returns it.
 */
#pragma once

#include "agent/encode/sink.h"
#include "agent/tasks/task.h"
#include "protocol/format/properties.h"
#include "protocol/format/records.h"

/** A sample's frames as run-time addresses, innermost first. */
struct call_chain {
	const uint64_t *kernel;
	size_t kernel_count;
	const uint64_t *user;
	size_t user_count;
	enum stack_end end;
};

struct sample {
	uint64_t time_ns;
	uint64_t stream;
	uint32_t cpu;
	struct thread *thread;
	struct call_chain chain;
};

struct images;
struct recorder;

struct error *recorder_create(struct sink *sink, struct images *images, struct recorder **out);
void recorder_destroy(struct recorder *recorder);

/** Declares a stream of samples, and gives its id. The strings must outlive the recorder. */
uint64_t recorder_add_stream(struct recorder *recorder, const char *event, const char *unit,
			     uint64_t period);

/** Writes the first epoch's head, which carries @p facts. They must outlive the recorder. */
struct error *recorder_begin(struct recorder *recorder, const struct properties *facts,
			     uint64_t start_ns);

void recorder_add_sample(struct recorder *recorder, const struct sample *sample);

/** The record's `thread` and `text` are filled in here. */
void recorder_add_annotation(struct recorder *recorder, struct thread *thread,
			     struct annotation_record annotation, struct bytes text);

/** Losses of one subject and cause are merged until the next frame. */
void recorder_add_loss(struct recorder *recorder, struct loss_record loss);

/** Tells the user something, with what to do about it. It may be called before the beginning. */
void recorder_add_finding(struct recorder *recorder, const char *code, const char *remedy,
			  const char *format, ...) PRINTF_LIKE(4);

/** Reports that a life began, ended or changed its name. */
void recorder_process_changed(struct recorder *recorder, struct process *process);
void recorder_thread_changed(struct recorder *recorder, struct thread *thread);

/** Sends what has gathered as a frame, and begins a new epoch if one is due. */
struct error *recorder_flush(struct recorder *recorder, uint64_t now_ns);

/** Flushes, and writes the last frame with the totals and @p outcome. */
struct error *recorder_end(struct recorder *recorder, const struct properties *outcome,
			   uint64_t end_ns);
