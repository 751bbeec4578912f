/*
 * Part of streamline_annotate.c: a store remembers the latest definition under each key, in the
 * order of their first coming. Any thread or signal handler may use it, and none waits for another.
 *
 * A slot has two versions and a sequence number, whose bit 1 tells the current version, and whose
 * bit 0 says that somebody is filling in the other. So a reader, or a child of fork(), always finds
 * a whole definition. The version that a reader began on is overwritten only from the third step of
 * the sequence on. Its words are stored with release and loaded with acquire: a reader that saw any
 * newer word therefore sees that step too, and discards its copy.
 */
#ifndef GHARIAL_STORE_H
#define GHARIAL_STORE_H

#include "gharial_ring.h"

#define STORE_BUCKETS 256u

struct store_key {
	uint32_t kind; // of the record
	uint32_t parts[3];
};

struct store_version {
	uint32_t start;	   // in the store's words
	uint32_t capacity; // in words
	uint32_t size;	   // in bytes; 0 before the first definition
};

struct store_slot {
	struct store_key key;
	uint32_t next; // in its bucket; as there, an index plus 1
	uint32_t sequence;
	struct store_version versions[2];
};

/** All zeros is an empty one. */
struct store_index {
	uint32_t slot_count;
	uint32_t word_count;
	uint32_t overflowed; // some definition found no room
	uint32_t buckets[STORE_BUCKETS];
};

struct store {
	struct store_index *index;
	struct store_slot *slots;
	uint32_t *words;
	uint32_t slot_limit;
	uint32_t word_limit;
};

/** A definition as it was at some moment. Only store_is_intact() says if it still is. */
struct store_view {
	const struct store_slot *slot;
	const uint32_t *words;
	uint32_t sequence;
	uint32_t size;
};

/** Takes the next @p amount of something that is counted up to @p limit. */
static inline bool store_reserve(uint32_t *count, uint32_t amount, uint32_t limit, uint32_t *first)
{
	*first = __atomic_load_n(count, __ATOMIC_RELAXED);
	do {
		if (amount > limit - *first)
			return false;
	} while (!__atomic_compare_exchange_n(count, first, *first + amount, true, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
	return true;
}

static inline uint32_t store_slot_count(const struct store *store)
{
	return store->index ? __atomic_load_n(&store->index->slot_count, __ATOMIC_RELAXED) : 0;
}

/** Finds a key's slot, or adds it. NULL if the store is full. */
static inline struct store_slot *store_slot_for(const struct store *store,
						const struct store_key *key)
{
	uint32_t hash = key->kind, index;
	for (int i = 0; i < 3; i++)
		hash = (hash ^ key->parts[i]) * 0x9e3779b1u;
	uint32_t *bucket = &store->index->buckets[(hash >> 24) % STORE_BUCKETS];

	// Publishing with release lets those who acquire the bucket read `key` and `next` plainly.
	struct store_slot *fresh = NULL;
	uint32_t first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
	do {
		for (uint32_t link = first; link; link = store->slots[link - 1].next) {
			if (memcmp(&store->slots[link - 1].key, key, sizeof(*key)) == 0)
				return &store->slots[link - 1];
		}
		if (!fresh &&
		    !store_reserve(&store->index->slot_count, 1, store->slot_limit, &index))
			return NULL;
		fresh = &store->slots[index];
		fresh->key = *key;
		fresh->next = first;
	} while (!__atomic_compare_exchange_n(bucket, &first, index + 1, false, __ATOMIC_ACQ_REL,
					      __ATOMIC_ACQUIRE));
	return fresh;
}

/** A version at least doubles when it grows, so that what it leaves behind stays bounded. */
static inline bool store_make_room(const struct store *store, struct store_version *version,
				   uint32_t size)
{
	uint32_t words = (size + 3) / 4, start;
	if (words <= version->capacity)
		return true;
	if (words < 2 * version->capacity)
		words = 2 * version->capacity;
	if (!store_reserve(&store->index->word_count, words, store->word_limit, &start))
		return false;
	__atomic_store_n(&version->start, start, __ATOMIC_RELEASE);
	__atomic_store_n(&version->capacity, words, __ATOMIC_RELEASE); // second, for fork()
	return true;
}

/** Gives the word after the last that it stored. */
static inline uint32_t *store_copy_in(uint32_t *to, const void *from, uint32_t size)
{
	for (uint32_t done = 0; done < size; done += 4) {
		uint32_t word = 0;
		memcpy(&word, (const char *)from + done, size - done < 4 ? size - done : 4);
		__atomic_store_n(to++, word, __ATOMIC_RELEASE);
	}
	return to;
}

static inline bool store_overflow(const struct store *store)
{
	__atomic_store_n(&store->index->overflowed, 1, __ATOMIC_RELAXED);
	return false;
}

/**
 * Keeps an entry's payload, whose fields are whole words. False if it was not kept: for want of
 * room, or because another is defining the same key just now, and so counts as the later.
 */
static inline bool store_put(const struct store *store, const struct store_key *key,
			     const struct entry *entry)
{
	struct store_slot *slot = store_slot_for(store, key);
	if (!slot)
		return store_overflow(store);
	uint32_t sequence = __atomic_fetch_or(&slot->sequence, 1, __ATOMIC_ACQUIRE);
	if (sequence & 1)
		return false;

	struct store_version *version = &slot->versions[~sequence >> 1 & 1];
	uint32_t size = entry->fields_size + entry->text_size;
	bool fits = store_make_room(store, version, size);
	if (fits) {
		uint32_t *to = store_copy_in(store->words + version->start, entry->fields,
					     entry->fields_size);
		store_copy_in(to, entry->text, entry->text_size);
		__atomic_store_n(&version->size, size, __ATOMIC_RELEASE);
	}
	__atomic_store_n(&slot->sequence, fits ? sequence + 2 : sequence, __ATOMIC_SEQ_CST);
	return fits || store_overflow(store);
}

static inline bool store_is_intact(const struct store_view *view)
{
	return __atomic_load_n(&view->slot->sequence, __ATOMIC_ACQUIRE) - view->sequence <= 2;
}

/** False if the slot holds nothing yet, or is being redefined too fast to read. */
static inline bool store_view(const struct store *store, const struct store_slot *slot,
			      struct store_view *view)
{
	view->slot = slot;
	view->sequence = __atomic_load_n(&slot->sequence, __ATOMIC_SEQ_CST) & ~1u;
	const struct store_version *version = &slot->versions[view->sequence >> 1 & 1];
	view->size = __atomic_load_n(&version->size, __ATOMIC_ACQUIRE);
	view->words = store->words + __atomic_load_n(&version->start, __ATOMIC_ACQUIRE);
	return view->size && store_is_intact(view);
}

static inline uint32_t store_word(const struct store_view *view, uint32_t offset)
{
	return __atomic_load_n(&view->words[offset / 4], __ATOMIC_ACQUIRE);
}

/** Copies out the first @p size bytes, which are whole words. False if they were torn. */
static inline bool store_copy_out(const struct store_view *view, void *to, uint32_t size)
{
	for (uint32_t done = 0; done < size && done < view->size; done += 4) {
		uint32_t word = store_word(view, done);
		memcpy((char *)to + done, &word, sizeof(word));
	}
	return store_is_intact(view);
}

/** In a child of fork(): gives up what the parent's other threads were filling in. */
static inline void store_recover(const struct store *store)
{
	for (uint32_t i = store_slot_count(store); i-- > 0;) {
		if (store->slots[i].sequence & 1)
			store->slots[i].sequence--;
	}
}

#endif
