#include "agent/sources/legacy/allowance.h"

#define LEVELS 3

struct keys {
	uint64_t of[LEVELS];
};

/** No pid is negative, so the keys of the levels differ. */
static struct keys keys_for(const struct legacy_owner *owner)
{
	uint64_t user = (uint64_t)owner->uid << 32;
	return (struct keys){ { user | (uint32_t)owner->pid, user | UINT32_MAX, UINT32_MAX - 1 } };
}

void allowance_deinit(struct allowance *allowance)
{
	map_deinit(&allowance->used);
}

size_t allowance_left(const struct allowance *allowance, const struct legacy_owner *owner)
{
	const size_t limits[LEVELS] = { allowance->per_process, allowance->per_user,
					allowance->in_all };
	struct keys keys = keys_for(owner);
	size_t left = SIZE_MAX;
	for (size_t i = 0; i < LEVELS; i++) {
		uint64_t used = map_get(&allowance->used, keys.of[i]);
		left = MIN(left, used < limits[i] ? limits[i] - (size_t)used : 0);
	}
	return left;
}

static void take_back(struct map *used, struct keys keys, size_t levels, size_t amount)
{
	for (size_t i = 0; i < levels; i++) {
		uint64_t rest = map_get(used, keys.of[i]) - amount;
		if (!rest || !map_put(used, keys.of[i], rest))
			map_remove(used, keys.of[i]);
	}
}

bool allowance_spend(struct allowance *allowance, const struct legacy_owner *owner, size_t amount)
{
	struct map *used = &allowance->used;
	struct keys keys = keys_for(owner);
	for (size_t i = 0; amount && i < LEVELS; i++) {
		if (!map_put(used, keys.of[i], map_get(used, keys.of[i]) + amount)) {
			take_back(used, keys, i, amount);
			return false;
		}
	}
	return true;
}

void allowance_refund(struct allowance *allowance, const struct legacy_owner *owner, size_t amount)
{
	if (amount)
		take_back(&allowance->used, keys_for(owner), LEVELS, amount);
}
