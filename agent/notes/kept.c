#include "agent/notes/kept.h"

#include <signal.h>
#include <sys/syscall.h>

#include "protocol/base/clock.h"

/* Until there is this much, nothing is forgotten: a child may yet use what its parent defined. */
#define SWEEP_SIZE (256 * KIB)

static struct bytes *bytes_at(union record *record, const struct column_schema *column)
{
	return column->coding == COLUMN_BYTES ? (void *)((char *)record + column->offset) : NULL;
}

static struct kept *copy_record(enum block_type type, union record record)
{
	size_t size = sizeof(struct kept);
	for (const struct column_schema *column = schema_find(type); column->unit; column++)
		size += bytes_at(&record, column) ? bytes_at(&record, column)->size : 0;
	struct kept *kept = calloc(1, size);
	if (!kept)
		return NULL;
	*kept = (struct kept){ .type = type, .record = record, .size = size };
	char *next = kept->text;
	for (const struct column_schema *column = schema_find(type); column->unit; column++) {
		struct bytes *bytes = bytes_at(&kept->record, column);
		if (!bytes || !bytes->size)
			continue;
		bytes->data = memcpy(next, bytes->data, bytes->size);
		next += bytes->size;
	}
	return kept;
}

static bool say_the_same(struct kept *a, struct kept *b)
{
	if (a->type != b->type || a->size != b->size)
		return false;
	for (const struct column_schema *column = schema_find(a->type); column->unit; column++) {
		const struct bytes *bytes = bytes_at(&a->record, column);
		if (bytes ? !bytes_equal(*bytes, *bytes_at(&b->record, column))
			  : memcmp((char *)&a->record + column->offset,
				   (char *)&b->record + column->offset, sizeof(uint64_t)) != 0)
			return false;
	}
	return true;
}

static void forget(struct notes *notes, uint64_t key)
{
	struct kept *kept = kept_find(notes, key);
	if (!kept)
		return;
	shares_give_back(notes, SHARE_KEPT, kept->payer, kept->size);
	notes->kept_size -= kept->size;
	map_remove(&notes->kept, key);
	free(kept);
}

struct kept *kept_put(struct notes *notes, struct author author, uint64_t key, bool outlasts_thread,
		      enum block_type type, const union record *record)
{
	AUTO_FREE struct kept *kept = copy_record(type, *record);
	notes->failed |= !kept;
	if (!kept)
		return NULL;
	struct kept *former = kept_find(notes, key);
	kept->stated_in = former && say_the_same(former, kept) ? former->stated_in : 0;
	kept->payer = payer_of(author);
	kept->pid = author.thread->process->pid;
	kept->tid = outlasts_thread ? 0 : author.thread->tid;
	forget(notes, key);
	if (!shares_take(notes, SHARE_KEPT, kept->payer, kept->size)) {
		shares_note_loss(notes, author, clock_now_ns(), LOSS_LIMIT);
		return NULL;
	}
	if (!map_put_pointer(&notes->kept, key, kept)) {
		notes->failed = true;
		return NULL;
	}
	notes->kept_size += kept->size;
	return TAKE(kept);
}

bool kept_state(struct notes *notes, struct kept *kept)
{
	uint64_t epoch = recorder_epoch(notes->recorder);
	if (!kept || kept->stated_in == epoch)
		return false;
	kept->stated_in = epoch;
	recorder_state_record(notes->recorder, kept->type, &kept->record);
	return true;
}

static bool has_outlived_its_owner(const struct notes *notes, const struct kept *kept)
{
	return !tasks_is_alive(notes->context->tasks, kept->pid) ||
	       (kept->tid && syscall(SYS_tgkill, kept->pid, kept->tid, 0) < 0 && errno == ESRCH);
}

void kept_end_round(struct notes *notes, uint64_t now_ns)
{
	if (notes->kept_size < SWEEP_SIZE || now_ns < notes->next_sweep_ns)
		return;
	notes->next_sweep_ns = now_ns + NS_PER_S;
	AUTO(vector_deinit) VECTOR(uint64_t) keys = { 0 };
	map_for_each(entry, &notes->kept) {
		// Not at once, since the thread's last words may still be in its ring.
		struct kept *kept = map_entry_pointer(entry);
		if (kept->is_orphan)
			notes->failed |= !vector_append(&keys, entry->key);
		kept->is_orphan = has_outlived_its_owner(notes, kept);
	}
	vector_for_each(key, &keys)
		forget(notes, *key);
}

void kept_deinit(struct notes *notes)
{
	map_for_each(entry, &notes->kept)
		free(map_entry_pointer(entry));
	map_deinit(&notes->kept);
}
