/* Feeders' definitions. coprocessors_samples.c has their samples. */
#include <inttypes.h>
#include <stdio.h>

#include "agent/notes/coprocessors_state.h"
#include "protocol/base/clock.h"
#include "protocol/format/coprocessor_records.h"

#define MAX_USERS 32
#define MAX_USER_CORES 16
#define MAX_USER_FEEDS 64
#define MAX_PERIOD_NS (60 * NS_PER_S)
#define MAX_PATH_SIZE 512

struct error *coprocessors_create(struct source_context *context, struct coprocessors **out)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return error_no_memory();
	(*out)->context = context;
	return NULL;
}

static void feed_destroy(struct feed *feed)
{
	vector_deinit(&feed->loads);
	vector_deinit(&feed->waiting);
	free(feed);
}

static void account_destroy(struct account *account)
{
	vector_for_each(feed, &account->feeds)
		feed_destroy(*feed);
	vector_for_each(core, &account->cores) {
		address_space_deinit(&(*core)->nowhere);
		free(*core);
	}
	vector_deinit(&account->feeds);
	vector_deinit(&account->cores);
	firmware_shelf_deinit(&account->shelf);
	free(account);
}

void coprocessors_destroy(struct coprocessors *coprocessors)
{
	if (!coprocessors)
		return;
	vector_for_each(account, &coprocessors->accounts)
		account_destroy(*account);
	vector_deinit(&coprocessors->accounts);
	free(coprocessors);
}

/** A zeroed object, if its list @p has_room for it. */
static void *allocate(struct coprocessors *coprocessors, bool has_room, size_t size)
{
	void *object = has_room ? calloc(1, size) : NULL;
	coprocessors->failed |= !object;
	return object;
}

static struct account *find_account(struct coprocessors *coprocessors, uid_t uid)
{
	vector_for_each(account, &coprocessors->accounts) {
		if ((*account)->uid == uid)
			return *account;
	}
	if (coprocessors->accounts.count == MAX_USERS)
		return NULL;
	struct account *account = allocate(
		coprocessors, vector_reserve(&coprocessors->accounts, MAX_USERS), sizeof(*account));
	if (!account)
		return NULL;
	account->uid = uid;
	account->shelf =
		(struct firmware_shelf){ .images = tasks_images(coprocessors->context->tasks),
					 .uid = uid,
					 .all_copied_size = &coprocessors->copied_size };
	return coprocessors->accounts.items[coprocessors->accounts.count++] = account;
}

/** Another life of the author's own pid is one that an exec has ended. */
static bool has_gone(const struct coprocessors *coprocessors, struct author author, pid_t pid,
		     uint64_t process)
{
	const struct process *asker = author.thread->process;
	return pid == asker->pid ? process != asker->task.id
				 : !tasks_is_alive(coprocessors->context->tasks, pid);
}

static bool make_room_for_feed(const struct coprocessors *coprocessors, struct author author,
			       struct account *account)
{
	if (account->feeds.count < MAX_USER_FEEDS)
		return true;
	vector_for_each(item, &account->feeds) {
		struct feed *feed = *item;
		if (feed->waiting.count ||
		    !has_gone(coprocessors, author, feed->pid, feed->process))
			continue;
		*item = account->feeds.items[--account->feeds.count];
		feed_destroy(feed);
		return true;
	}
	return false;
}

struct feed *coprocessors_find_feed(struct coprocessors *coprocessors, struct author author,
				    uint32_t number)
{
	const struct process *process = author.thread->process;
	struct account *account = find_account(coprocessors, author.uid);
	if (!account)
		return NULL;
	vector_for_each(feed, &account->feeds) {
		if ((*feed)->process == process->task.id && (*feed)->number == number)
			return *feed;
	}
	if (!make_room_for_feed(coprocessors, author, account))
		return NULL;
	struct feed *feed = allocate(coprocessors, vector_reserve(&account->feeds, MAX_USER_FEEDS),
				     sizeof(*feed));
	if (!feed)
		return NULL;
	*feed = (struct feed){ .account = account,
			       .process = process->task.id,
			       .pid = process->pid,
			       .number = number };
	return account->feeds.items[account->feeds.count++] = feed;
}

static void begin_stream(struct coprocessors *coprocessors, uint64_t period_ns)
{
	struct source_context *context = coprocessors->context;
	AUTO(vector_deinit) cpu_list present = { 0 };
	AUTO_DESTROY(error) struct error *error = board_present_cpus(&context->cores, &present);
	coprocessors->failed |= error != NULL;
	coprocessors->next_cpu = (uint32_t)properties_get_u64(context->facts, "cpus", 1);
	vector_for_each(cpu, &present)
		coprocessors->next_cpu = MAX(coprocessors->next_cpu, *cpu + 1);
	coprocessors->stream_period_ns = period_ns;
	coprocessors->stream = recorder_add_stream(context->recorder, STREAM_COPROCESSOR,
						   "coprocessor", "ns", period_ns);
}

static struct core *add_core(struct coprocessors *coprocessors, struct account *account,
			     const char *name, uint64_t period_ns)
{
	if (account->cores.count == MAX_USER_CORES)
		return NULL;
	struct core *core = allocate(coprocessors, vector_reserve(&account->cores, MAX_USER_CORES),
				     sizeof(*core));
	if (!core)
		return NULL;
	if (!coprocessors->stream)
		begin_stream(coprocessors, period_ns);
	core->cpu = coprocessors->next_cpu++;
	tasks_init_foreign(coprocessors->context->tasks, &core->process, &core->thread,
			   (pid_t)(COPROCESSOR_FIRST_PID + core->cpu), name);
	struct image *unknown =
		images_unknown_on(account->shelf.images, core->process.task.id, name);
	coprocessors->failed |=
		!unknown ||
		!address_space_map(&core->nowhere, (struct mapping){ 0, 1, 0, unknown });
	image_release(unknown);
	recorder_use_thread(coprocessors->context->recorder, &core->thread);
	return account->cores.items[account->cores.count++] = core;
}

/** A feeder that is started again goes on with the same core. */
static struct core *find_abandoned_core(const struct coprocessors *coprocessors,
					struct author author, const struct feed *feed,
					const char *name)
{
	vector_for_each(item, &feed->account->cores) {
		struct core *core = *item;
		if (core->number == feed->number && !strcmp(core->process.task.name, name) &&
		    has_gone(coprocessors, author, core->feeder_pid, core->feeder_process))
			return core;
	}
	return NULL;
}

/** False if there is no room. */
static bool attach_core(struct coprocessors *coprocessors, struct author author, struct feed *feed,
			const char *name)
{
	struct core *core = find_abandoned_core(coprocessors, author, feed, name);
	feed->core = core ? core : add_core(coprocessors, feed->account, name, feed->period_ns);
	if (!feed->core)
		return false;
	feed->core->number = feed->number;
	feed->core->feeder_pid = feed->pid;
	feed->core->feeder_process = feed->process;
	return true;
}

static void copy_text(char *out, size_t size, struct bytes text)
{
	snprintf(out, size, "%.*s", (int)MIN(text.size, size),
		 text.size ? (const char *)text.data : "");
}

void coprocessors_define(struct coprocessors *coprocessors, struct author author,
			 const struct gharial_aux_core *core, struct bytes name)
{
	struct recorder *recorder = coprocessors->context->recorder;
	char text[TASK_NAME_SIZE];
	copy_text(text, sizeof(text), name);
	if (!*text)
		snprintf(text, sizeof(text), "coprocessor-%" PRIu32, core->core);
	if (!core->period || core->period > MAX_PERIOD_NS) {
		recorder_add_finding(recorder, "coprocessor-period",
				     "give gator_aux_core() a period from 1 ns to 60 s",
				     "the coprocessor %s was declared with a period of %" PRIu64
				     " ns",
				     text, core->period);
		return;
	}
	struct feed *feed = coprocessors_find_feed(coprocessors, author, core->core);
	if (feed)
		feed->period_ns = core->period;
	if (!feed || (!feed->core && !attach_core(coprocessors, author, feed, text)))
		recorder_add_finding(
			recorder, "coprocessor-limit", "declare fewer cores",
			"the coprocessor %s is left out: a capture takes %d cores from "
			"each of %d users",
			text, MAX_USER_CORES, MAX_USERS);
}

void coprocessors_add_image(struct coprocessors *coprocessors, struct author author,
			    const struct gharial_aux_image *image, int fd, struct bytes path)
{
	AUTO_CLOSE int parcel = fd;
	struct feed *feed = coprocessors_find_feed(coprocessors, author, image->core);
	if (!feed)
		return;
	if (!image->parcel && !path.size) {
		coprocessors->failed |= !firmware_unload(&feed->loads, image->since);
		return;
	}
	char label[MAX_PATH_SIZE];
	copy_text(label, sizeof(label), path);
	const char *problem = NULL;
	struct load load = { .since_ns = image->since, .bias = image->bias };
	coprocessors->failed |=
		!firmware_load(&feed->account->shelf, &feed->loads, load, parcel, label, &problem);
	if (problem)
		recorder_add_finding(coprocessors->context->recorder, "coprocessor-image",
				     "start the feeder again, with the firmware's linked ELF file",
				     "the firmware %s is left out: %s", label, problem);
}
