/* The records of a program's ring, all the way into frames. */
#include <fcntl.h>
#include <sys/mman.h>

#include "agent/notes/notes_source.h"
#include "agent/sources/annotate/turns.h"
#include "protocol/base/clock.h"
#include "tests/fuzz/fuzz.h"

#define DATA_OFFSET 4096
#define DATA_SIZE (1u << 18)

static struct error *discard(struct sink *sink, struct bytes frame)
{
	(void)sink;
	(void)frame;
	return NULL;
}

static void put(struct buffer *ring, uint16_t kind, struct bytes payload)
{
	struct gharial_record header = { (uint32_t)(sizeof(header) + payload.size), kind, 0,
					 clock_now_ns() };
	buffer_put(ring, &header, sizeof(header));
	buffer_put(ring, payload.data, payload.size);
	buffer_put_le(ring, 0, gharial_record_span(header.size) - header.size);
}

/** Each two bytes give a kind and a payload's size, up to a size of 255: the rest is then raw. */
static int make_ring(struct bytes input)
{
	AUTO(buffer_deinit) struct buffer records = { 0 };
	struct gharial_thread thread = { (uint32_t)getpid(), "fuzz" };
	put(&records, GHARIAL_RECORD_THREAD, bytes_make(&thread, sizeof(thread)));
	size_t at = 0;
	for (; at + 2 <= input.size && input.data[at + 1] != 255; at += 2u + input.data[at + 1]) {
		unsigned kind =
			(input.data[at] & 15u) | (input.data[at] & 16 ? GHARIAL_RECORD_DEFINES : 0);
		size_t size = MIN((size_t)input.data[at + 1], input.size - at - 2);
		put(&records, (uint16_t)kind, bytes_make(input.data + at + 2, size));
	}
	if (at + 2 < input.size)
		buffer_put(&records, input.data + at + 2, input.size - at - 2);

	uint32_t head = (uint32_t)MIN(records.size, (size_t)DATA_SIZE);
	int fd = memfd_create(GHARIAL_RING_NAME, MFD_ALLOW_SEALING);
	fuzz_require(ftruncate(fd, DATA_OFFSET + DATA_SIZE) == 0 &&
		     fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
		     pwrite(fd, &head, sizeof(head), 0) > 0 &&
		     pwrite(fd, records.data, head, DATA_OFFSET) > 0);
	return fd;
}

static void read_ring(struct source_context *context, struct bytes input)
{
	static struct ring_record scratch;
	static struct counter_clock clock;
	struct accounts accounts = { .totals = { 16, 16 * MIB, 16 } };
	struct turns turns = { .accounts = &accounts };
	struct parcels parcels = { .accounts = &accounts };
	struct guests guests = { .context = context };
	AUTO_CLOSE int fd = make_ring(input);
	struct delivery delivery = { .offer = { .own_pid = (uint32_t)getpid(),
						.data_offset = DATA_OFFSET,
						.data_size = DATA_SIZE },
				     .sender = { getpid(), geteuid() },
				     .fd = fd };
	struct producer producer;
	fuzz_require(producer_init(&producer, &delivery, true, context->start_ns) &&
		     turns_add(&turns, producer));
	turns_refresh(&turns);
	counter_clock_init(&clock);
	struct round round = {
		context,	   &guests,    &parcels,   &clock,	   &scratch,
		context->start_ns, UINT64_MAX, UINT64_MAX, clock_now_ns(), UINT64_MAX
	};
	while (turns_read(&turns, &round) != PROGRESS_DONE)
		;
	turns_deinit(&turns);
	fuzz_require(!accounts.by_key.count && !accounts.everybody.held[HOLDING_RING_BYTES]);
	map_deinit(&accounts.by_key);
	guests_deinit(&guests);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct settings settings;
	struct properties facts = { 0 };
	struct sink sink = { .write = discard };
	struct source_context context = { .settings = &settings,
					  .facts = &facts,
					  .start_ns = clock_now_ns() };
	struct images *images = NULL;
	void *notes = NULL;
	fuzz_require(fuzz_ok(images_create(&images)) &&
		     fuzz_ok(recorder_create(&sink, images, &context.recorder)) &&
		     fuzz_ok(tasks_create(&settings, images, context.recorder, &context.tasks)) &&
		     fuzz_ok(notes_source.open(&context, &notes)) &&
		     fuzz_ok(recorder_begin(context.recorder, &facts, context.start_ns)));
	tasks_fork(context.tasks, context.start_ns, 0, 0, getpid(),
		   getpid()); // spares a look at /proc
	read_ring(&context, bytes_make(data, size));
	// Nothing in a ring may end the capture.
	fuzz_require(fuzz_ok(notes_source.collect(notes, UINT64_MAX)) &&
		     fuzz_ok(recorder_end(context.recorder, &facts, clock_now_ns())));
	notes_source.destroy(notes);
	tasks_destroy(context.tasks);
	recorder_destroy(context.recorder);
	images_destroy(images);
	properties_deinit(&facts);
	return 0;
}
