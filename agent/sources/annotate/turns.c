#include "agent/sources/annotate/turns.h"

#include "protocol/base/clock.h"

#define ROUND_BUDGET_NS (4 * NS_PER_MS)

/** How often rings are checked for having lost their writer, which takes a system call each. */
#define SWEEP_INTERVAL_NS (50 * NS_PER_MS)

static void release(struct turns *turns, struct producer *producer)
{
	accounts_give_back(producer->account, HOLDING_RINGS, 1);
	accounts_give_back(producer->account, HOLDING_RING_BYTES, producer->ring.memory.size);
	accounts_close(turns->accounts, producer->account);
	producer_deinit(producer);
}

void turns_deinit(struct turns *turns)
{
	vector_for_each(producer, &turns->producers)
		release(turns, producer);
	vector_deinit(&turns->producers);
	vector_deinit(&turns->busy);
}

static bool pay_for(struct accounts *accounts, const struct producer *producer)
{
	if (!accounts_take(accounts, producer->account, HOLDING_RINGS, 1))
		return false;
	if (accounts_take(accounts, producer->account, HOLDING_RING_BYTES,
			  producer->ring.memory.size))
		return true;
	accounts_give_back(producer->account, HOLDING_RINGS, 1);
	return false;
}

bool turns_add(struct turns *turns, struct producer producer)
{
	size_t count = turns->producers.count + 1;
	if (!vector_reserve(&turns->producers, count) || !vector_reserve(&turns->busy, count))
		return false;
	producer.account = accounts_open(turns->accounts, producer.sender.pid, producer.sender.uid);
	if (!producer.account)
		return false;
	if (!pay_for(turns->accounts, &producer)) {
		accounts_close(turns->accounts, producer.account);
		return false;
	}
	turns->producers.items[turns->producers.count++] = producer;
	return true;
}

void turns_refresh(struct turns *turns)
{
	uint64_t now_ns = clock_now_ns();
	bool sweep = now_ns >= turns->next_sweep_ns;
	if (sweep)
		turns->next_sweep_ns = now_ns + SWEEP_INTERVAL_NS;
	vector_for_each(producer, &turns->producers) {
		if (sweep && !producer->is_abandoned)
			producer->is_abandoned = ring_reader_is_abandoned(&producer->ring);
		ring_reader_refresh(&producer->ring);
	}
}

/** The longest unserved comes first, and then the first to arrive. */
static int compare_turns(const void *a, const void *b)
{
	const struct producer *one = *(struct producer *const *)a;
	const struct producer *other = *(struct producer *const *)b;
	int order = COMPARE(one->served_ns, other->served_ns);
	return order ? order : COMPARE(one, other);
}

static void line_up(struct turns *turns)
{
	struct accounts *accounts = turns->accounts;
	accounts->everybody.busy = 0;
	map_for_each(entry, &accounts->by_key) {
		struct account *account = map_entry_pointer(entry);
		account->busy = 0;
		account->spent_ns = 0;
	}
	turns->busy.count = 0;
	vector_for_each(producer, &turns->producers) {
		if (!ring_reader_unread(&producer->ring))
			continue;
		turns->busy.items[turns->busy.count++] = producer;
		for (struct account *account = producer->account; account && !account->busy++;)
			account = account->parent;
	}
	vector_sort(&turns->busy, compare_turns);
}

/** A thread that has moved to a new ring is to be read in order. */
static bool follows_unread_ring(const struct turns *turns, const struct producer *producer,
				const struct round *round)
{
	if (producer->introduced || producer->account->busy == 1 ||
	    ring_reader_peek(&producer->ring, round->scratch) != RING_HAS_RECORD)
		return false;
	const struct gharial_record *header = &round->scratch->header;
	uint64_t time_ns = header->flags && round->clock->anchor_count
				   ? counter_clock_convert(round->clock, header->time)
				   : header->time;
	struct gharial_thread claim;
	memcpy(&claim, round->scratch->payload, sizeof(claim));
	for (const struct producer *older = turns->producers.items; older < producer; older++) {
		if (older->account == producer->account && older->introduced &&
		    older->own_tid == claim.own_tid && !older->is_finished &&
		    ring_reader_unread(&older->ring) && older->last_ns < time_ns)
			return true;
	}
	return false;
}

static enum progress take_turn(struct turns *turns, struct producer *producer,
			       const struct round *round)
{
	struct account *process = producer->account, *user = process->parent;
	uint64_t for_user = ROUND_BUDGET_NS / user->parent->busy;
	uint64_t for_process = for_user / user->busy;
	if (user->spent_ns > for_user || process->spent_ns > for_process)
		return PROGRESS_PAUSED;
	uint64_t start_ns = producer->served_ns = clock_now_ns();
	enum progress progress =
		follows_unread_ring(turns, producer, round)
			? PROGRESS_WAITING
			: producer_collect(producer, round, start_ns + for_process / process->busy);
	uint64_t spent_ns = clock_now_ns() - start_ns;
	process->spent_ns += spent_ns;
	user->spent_ns += spent_ns;
	return progress;
}

static void remove_the_finished(struct turns *turns, const struct round *round)
{
	size_t kept = 0;
	vector_for_each(producer, &turns->producers) {
		// An empty ring may still have drops to tell of.
		if (!producer->is_finished && !ring_reader_unread(&producer->ring))
			producer->is_finished =
				producer_collect(producer, round, 0) == PROGRESS_NEVER ||
				producer->is_abandoned;
		if (producer->is_finished)
			release(turns, producer);
		else if (turns->producers.items + kept++ != producer)
			turns->producers.items[kept - 1] = *producer;
	}
	turns->producers.count = kept;
}

enum progress turns_read(struct turns *turns, const struct round *round)
{
	bool has_more = false, waits = false;
	line_up(turns);
	vector_for_each(producer, &turns->busy) {
		enum progress progress = take_turn(turns, *producer, round);
		has_more |= progress == PROGRESS_PAUSED;
		waits |= progress == PROGRESS_WAITING;
		(*producer)->is_finished = progress == PROGRESS_NEVER;
	}
	remove_the_finished(turns, round);
	return has_more ? PROGRESS_PAUSED : waits ? PROGRESS_WAITING : PROGRESS_DONE;
}

void turns_give_up(struct turns *turns, const struct round *round)
{
	vector_for_each(producer, &turns->producers) {
		if (ring_reader_unread(&producer->ring))
			producer_give_up(producer, round);
	}
}
