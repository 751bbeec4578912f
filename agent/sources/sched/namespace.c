#include "agent/sources/sched/namespace.h"

#define MAX_KNOWN 16384
#define KNOWN (UINT64_C(1) << 63)

void namespace_deinit(struct namespace *namespace)
{
	map_deinit(&namespace->ids);
}

void namespace_forget(struct namespace *namespace)
{
	map_clear(&namespace->ids);
	memset(namespace->held, 0, sizeof(namespace->held));
}

static bool recall(const struct namespace *namespace, struct who *who)
{
	uint64_t ids = map_get(&namespace->ids, (uint64_t)who->global);
	who->pid = (pid_t)((ids & ~KNOWN) >> 32);
	who->tid = (pid_t)(ids & UINT32_MAX);
	return ids != 0;
}

/** True if it is new. Without memory it stays so, and only its wake-ups are late. */
static bool learn(struct namespace *namespace, struct who *who)
{
	if (!who->global || (!who->tid && recall(namespace, who)))
		return false;
	if (namespace->ids.count == MAX_KNOWN)
		map_clear(&namespace->ids);
	size_t count = namespace->ids.count;
	return !map_put(&namespace->ids, (uint64_t)who->global,
			KNOWN | (uint64_t)who->pid << 32 | (uint64_t)who->tid) ||
	       namespace->ids.count > count;
}

static struct happening *find_held(struct namespace *namespace, pid_t global)
{
	for (size_t i = 0; i < NAMESPACE_HELD_WAKES; i++) {
		if (namespace->held[i].kind && namespace->held[i].other.global == global)
			return &namespace->held[i];
	}
	return NULL;
}

static void hold(struct namespace *namespace, struct happening *happening)
{
	struct happening *held = find_held(namespace, happening->other.global);
	if (happening->kind == HAPPENED_WAKE)
		*(held ? held : &namespace->held[namespace->next_held++ % NAMESPACE_HELD_WAKES]) =
			*happening;
	else if (held)
		held->target_cpu = happening->target_cpu;
	happening->kind = HAPPENED_NOTHING;
}

bool namespace_translate(struct namespace *namespace, struct happening *happening,
			 struct happening *earlier)
{
	struct who *other = &happening->other;
	if (happening->kind == HAPPENED_WAKE || happening->kind == HAPPENED_MOVE) {
		if (happening->cause == WAKE_BIRTH)
			map_remove(&namespace->ids, (uint64_t)other->global);
		if (!recall(namespace, other))
			hold(namespace, happening);
		return false;
	}
	if (happening->kind != HAPPENED_SWITCH)
		return false;
	learn(namespace, &happening->current);
	if (happening->left == RUN_DEAD)
		map_remove(&namespace->ids, (uint64_t)happening->current.global);
	struct happening *held =
		learn(namespace, other) ? find_held(namespace, other->global) : NULL;
	if (!held)
		return false;
	*earlier = *held;
	earlier->other = *other;
	held->kind = HAPPENED_NOTHING;
	return true;
}
