#include "agent/sources/annotate/accounts.h"

#include <stdlib.h>

#include "protocol/base/clock.h"

/** In a second. A user's processes have twice as many together. */
#define MAX_INVENTED_THREADS 8192

static struct account *open_under(struct accounts *accounts, struct account *parent, uint64_t key)
{
	struct account *account = map_get_pointer(&accounts->by_key, key);
	if (!account) {
		account = calloc(1, sizeof(*account));
		if (!account || !map_put_pointer(&accounts->by_key, key, account)) {
			free(account);
			return NULL;
		}
		*account = (struct account){ .key = key, .parent = parent };
	}
	account->references++;
	return account;
}

struct account *accounts_open(struct accounts *accounts, pid_t pid, uid_t uid)
{
	uint64_t key = (uint64_t)uid << 32;
	struct account *user = open_under(accounts, &accounts->everybody, key | UINT32_MAX);
	struct account *process = user ? open_under(accounts, user, key | (uint32_t)pid) : NULL;
	if (user && !process)
		accounts_close(accounts, user);
	return process;
}

void accounts_close(struct accounts *accounts, struct account *account)
{
	for (struct account *parent; (parent = account->parent); account = parent) {
		if (--account->references)
			continue;
		map_remove(&accounts->by_key, account->key);
		free(account);
	}
}

bool accounts_take(struct accounts *accounts, struct account *process, enum holding holding,
		   uint64_t amount)
{
	uint64_t of_process = process->held[holding], of_user = process->parent->held[holding];
	uint64_t of_other_users = accounts->everybody.held[holding] - of_user;
	uint64_t for_user = (accounts->totals[holding] - of_other_users) / 2;
	if (of_user + amount > for_user ||
	    of_process + amount > (for_user - (of_user - of_process) + 1) / 2)
		return false;
	for (struct account *account = process; account; account = account->parent)
		account->held[holding] += amount;
	return true;
}

void accounts_give_back(struct account *process, enum holding holding, uint64_t amount)
{
	for (struct account *account = process; account; account = account->parent)
		account->held[holding] -= amount;
}

static bool count_invention(struct account *account, uint64_t period, unsigned limit)
{
	if (account->period != period)
		account->invented_threads = 0;
	account->period = period;
	return ++account->invented_threads <= limit;
}

bool accounts_invent_thread(struct account *process, uint64_t now_ns)
{
	return count_invention(process, now_ns / NS_PER_S, MAX_INVENTED_THREADS) &&
	       count_invention(process->parent, now_ns / NS_PER_S, 2 * MAX_INVENTED_THREADS);
}
