#include "agent/sources/legacy/placing.h"

#include "agent/sources/annotate/thread_ids.h"
#include "agent/system/proc.h"
#include "protocol/base/clock.h"

/* A user's searches get a fifth of the time, and may run ahead of that by 20 ms of work. */
#define PRICE 5
#define CREDIT_NS (100 * NS_PER_MS)

void placing_deinit(struct placing *placing)
{
	map_deinit(&placing->paid_ns);
}

bool placing_may_search(const struct placing *placing, uid_t uid)
{
	return map_get(&placing->paid_ns, uid) < clock_now_ns() + CREDIT_NS;
}

static uint64_t work_ns(void)
{
	return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void charge(struct placing *placing, uid_t uid, uint64_t work_before_ns)
{
	uint64_t now_ns = clock_now_ns();
	if (placing->all_paid_ns < now_ns)
		map_clear(&placing->paid_ns);
	uint64_t paid_ns =
		MAX(map_get(&placing->paid_ns, uid), now_ns) + PRICE * (work_ns() - work_before_ns);
	if (map_put(&placing->paid_ns, uid, paid_ns))
		placing->all_paid_ns = MAX(placing->all_paid_ns, paid_ns);
}

void placing_find_process(struct placing *placing, struct legacy_owner *owner,
			  const struct legacy_handshake *handshake)
{
	if (!placing_may_search(placing, owner->uid))
		return;
	uint64_t before_ns = work_ns();
	pid_t claim = handshake->own_pid <= INT32_MAX ? (pid_t)handshake->own_pid : 0;
	owner->pid = owner->inode ? legacy_find_holder(owner, claim) : 0;
	charge(placing, owner->uid, before_ns);
	if (owner->pid || !claim)
		return;

	// It has closed the socket already. Its word holds, unless what we do know is against it.
	pid_t process = proc_process_of(claim);
	uid_t uid = process ? legacy_user_of(claim) : owner->uid;
	if ((process && process != claim) || (owner->inode && uid != owner->uid))
		return;
	owner->pid = claim;
	owner->uid = uid;
}

static bool is_known_thread(const struct tasks *tasks, pid_t pid, pid_t tid, uint64_t time_ns)
{
	const struct thread *thread = tasks_find_thread(tasks, tid, time_ns);
	return thread && thread->process->pid == pid;
}

pid_t placing_find_thread(struct placing *placing, const struct tasks *tasks,
			  const struct legacy_owner *owner, uint32_t own_pid, uint32_t own_tid,
			  uint64_t time_ns)
{
	if (own_tid == own_pid)
		return owner->pid;
	if (own_pid == (uint32_t)owner->pid && own_tid <= INT32_MAX &&
	    is_known_thread(tasks, owner->pid, (pid_t)own_tid, time_ns))
		return (pid_t)own_tid;
	if (!placing_may_search(placing, owner->uid))
		return 0;
	uint64_t before_ns = work_ns();
	pid_t tid = thread_id_resolve(owner->pid, own_pid, own_tid);
	bool is_its_own = tid && proc_process_of(tid) == owner->pid;
	charge(placing, owner->uid, before_ns);
	return is_its_own ? tid : 0;
}
