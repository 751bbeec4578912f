/* Part of streamline_annotate.c: the way of a record into the ring of every capture. */
#ifndef GHARIAL_SEND_H
#define GHARIAL_SEND_H

#include "gharial_process.h"
#include "gharial_replay.h"

/** What lies between a record's fields and its text. */
struct bulk {
	const void *data;
	uint32_t size;
};

static const struct bulk no_bulk = { NULL, 0 };

/** How many annotations are lost with a record. */
static IN_LINE uint32_t loss_of(uint16_t kind, struct bulk bulk)
{
	return kind == GHARIAL_RECORD_AUX_SAMPLES ? bulk.size / (2 * (uint32_t)sizeof(uint64_t))
						  : 1;
}

/** Gives the thread's writer, to be used until send_end(). NULL if there is nothing to do. */
static IN_LINE struct writer *send_begin(uint32_t loss)
{
	struct writer *writer = own_writer();
	if (UNLIKELY(writer && writer_is_busy(writer))) {
		writer_count_drops(writer, GHARIAL_DROP_INTERRUPTED, loss);
		return NULL;
	}
	if (UNLIKELY(!writer || writer->bell_seen != bell_count()) && !(writer = join_captures()))
		return NULL;
	return writer_enter(writer, self.tid) ? writer : NULL;
}

static IN_LINE void send_end(struct writer *writer)
{
	if (UNLIKELY(!writer->outlet_count))
		gator_annotate_quiet_at = writer->bell_seen;
	writer_leave(writer);
}

/** Does what is rarely needed before writing to an outlet. False if the outlet is gone. */
static OUT_OF_LINE bool tend_outlet(struct writer *writer, uint32_t index)
{
	struct outlet *outlet = &writer->outlets[index];
	uint64_t now_ns = clock_now();
	bool due = outlet_is_due(outlet, now_ns);
	if (!due && !outlet_awaits_introduction(outlet) && !replay_is_due(outlet, now_ns))
		return true;

	struct manners manners;
	manners_begin(&manners);
	bool remains = !due || writer_call(writer, index);
	if (remains && outlet_awaits_introduction(outlet))
		writer_introduce(writer, outlet);
	if (remains && replay_is_due(outlet, now_ns)) {
		struct store names = pool_names(pool, writer);
		replay_store(outlet, &names, &outlet->names_replayed);
		replay_store(outlet, &definitions, &outlet->definitions_replayed);
	}
	manners_end(&manners);
	return remains;
}

/** Whether a record can be written to an outlet. If not it is counted, or the outlet is gone. */
static OUT_OF_LINE bool clear_outlet(struct writer *writer, uint32_t index, uint16_t kind,
				     uint32_t span, uint32_t loss)
{
	if (!tend_outlet(writer, index))
		return false;
	struct outlet *outlet = &writer->outlets[index];
	if (outlet->introduced && ring_has_room(&outlet->ring, span)) {
		outlet_look_ahead(outlet, span);
		return true;
	}
	outlet_count_drops(outlet, GHARIAL_DROP_FULL, loss);
	if (kind & GHARIAL_RECORD_DEFINES)
		outlet_replay_again(outlet);
	return false;
}

static inline bool make_way(struct writer *writer, uint32_t index, const struct entry *entry,
			    uint32_t loss)
{
	uint32_t span = gharial_record_span(entry->header.size);
	return outlet_is_clear(&writer->outlets[index], span) ||
	       clear_outlet(writer, index, entry->header.kind, span, loss);
}

static IN_LINE bool is_too_large(const struct entry *entry, struct bulk bulk)
{
	return entry->text_size > GHARIAL_TEXT_MAX_SIZE ||
	       bulk.size > GHARIAL_RECORD_MAX_SIZE - entry->header.size;
}

static OUT_OF_LINE void write_to_all(struct writer *writer, struct entry entry, struct bulk bulk)
{
	uint32_t loss = loss_of(entry.header.kind, bulk);
	if (UNLIKELY(is_too_large(&entry, bulk))) {
		writer_count_drops(writer, GHARIAL_DROP_TOO_LARGE, loss);
		return;
	}
	entry.header.size += bulk.size;
	for (uint32_t i = writer->outlet_count; i-- > 0;) {
		if (make_way(writer, i, &entry, loss)) {
			outlet_stamp(&writer->outlets[i], &entry.header);
			ring_put(&writer->outlets[i].ring, &entry, bulk.data, bulk.size);
		}
	}
}

/** Stamps a record and gives it to every capture, or counts it for each. False if there is none. */
static OUT_OF_LINE bool send_entry(const struct entry *entry, struct bulk bulk)
{
	struct writer *writer = send_begin(loss_of(entry->header.kind, bulk));
	if (!writer)
		return false;
	write_to_all(writer, *entry, bulk);
	bool heard = writer->outlet_count != 0;
	send_end(writer);
	return heard;
}

/**
 * The same, with a short cut for the usual case: one capture, and nothing in the way. It is inlined
 * so that the size of the fields is a constant, and the entry stays in registers.
 */
static IN_LINE bool send_record(uint16_t kind, const void *fields, uint32_t fields_size,
				const char *text)
{
	uint32_t text_size = text_size_in(text);
	struct writer *writer = own_writer();
	if (LIKELY(writer && !writer_is_busy(writer) && writer_enter(writer, self.tid))) {
		struct outlet *outlet = &writer->outlets[0];
		struct entry entry = entry_of(kind, fields, fields_size, text, text_size);
		if (LIKELY(writer->bell_seen == bell_count() && writer->outlet_count == 1 &&
			   !is_too_large(&entry, no_bulk) &&
			   outlet_is_clear(outlet, gharial_record_span(entry.header.size)))) {
			outlet_stamp(outlet, &entry.header);
			ring_put_straight(&outlet->ring, &entry);
			writer_leave(writer);
			return true;
		}
		writer_leave(writer);
	}
	struct entry entry = entry_of(kind, fields, fields_size, text, text_size);
	return send_entry(&entry, no_bulk);
}

/** Counts an annotation that passes a limit. */
static OUT_OF_LINE void send_too_large(void)
{
	struct writer *writer = send_begin(1);
	if (writer) {
		writer_count_drops(writer, GHARIAL_DROP_TOO_LARGE, 1);
		send_end(writer);
	}
}

/**
 * Sends a record whose fields hold a parcel's @p number. The parcel is the file @p fd, or if that
 * is -1 a copy of @p content, which is made only once a capture can take it.
 */
static OUT_OF_LINE void send_with_parcel(struct entry entry, uint64_t *number, int fd,
					 struct bulk content)
{
	struct writer *writer = send_begin(1);
	if (!writer)
		return;
	struct manners manners;
	manners_begin(&manners);
	int copy_fd = -1;
	for (uint32_t i = writer->outlet_count; i-- > 0;) {
		struct outlet *outlet = &writer->outlets[i];
		if (!make_way(writer, i, &entry, 1))
			continue;
		outlet_stamp(outlet, &entry.header);
		bool welcome = parcel_is_welcome(outlet, content.size);
		if (welcome && fd < 0)
			fd = copy_fd = parcel_create(content.data, content.size);
		*number = welcome && fd >= 0 ? parcel_send(outlet, fd, content.size) : 0;
		if (*number) {
			ring_put(&outlet->ring, &entry, NULL, 0);
			continue;
		}
		outlet_count_drop(outlet, content.size > memory_size_limit()
						  ? GHARIAL_DROP_TOO_LARGE
						  : GHARIAL_DROP_FULL);
		if (entry.header.kind & GHARIAL_RECORD_DEFINES)
			outlet_replay_again(outlet);
	}
	if (copy_fd >= 0)
		close(copy_fd);
	send_end(writer);
	manners_end(&manners);
}

/** Brings every capture up to date with the definitions. False if there is none. */
static OUT_OF_LINE bool greet_captures(void)
{
	struct writer *writer = send_begin(0);
	if (!writer)
		return false;
	for (uint32_t i = writer->outlet_count; i-- > 0;) {
		if (!outlet_is_clear(&writer->outlets[i], 1))
			tend_outlet(writer, i);
	}
	bool heard = writer->outlet_count != 0;
	send_end(writer);
	return heard;
}

/**
 * To be asked after storing a definition. The store's sequence and this load are sequentially
 * consistent, so either a new capture is seen here, or a thread that has seen it replays the
 * definition.
 */
static inline bool somebody_may_have_missed_it(void)
{
	return __atomic_load_n(__atomic_load_n(&gator_annotate_bell, __ATOMIC_RELAXED),
			       __ATOMIC_SEQ_CST) != gator_annotate_quiet_at;
}

/** Remembers a definition of the process, and sends it. Its @p tail is bulk, and it has no text. */
static OUT_OF_LINE void send_definition(struct store_key key, const void *fields,
					uint32_t fields_size, struct bulk tail)
{
	if (somebody_may_listen()) // first, or a new ring would get this one twice
		greet_captures();
	uint16_t kind = (uint16_t)key.kind;
	struct entry whole =
		entry_of(kind, fields, fields_size, (const char *)tail.data, tail.size);
	struct entry head = entry_of(kind, fields, fields_size, NULL, 0);
	store_put(&definitions, &key, &whole);
	if (somebody_may_have_missed_it())
		send_entry(&head, tail);
}

/** The same for a name that belongs to the calling thread. */
static OUT_OF_LINE void send_thread_name(struct store_key key, const struct entry *entry)
{
	struct writer *writer = send_begin(1);
	if (!writer)
		return;
	write_to_all(writer, *entry, no_bulk);
	if (!is_too_large(entry, no_bulk))
		pool_remember_name(pool, writer, &key, entry);
	send_end(writer);
}

#endif
