#include "agent/sources/annotate/annotate_source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

#include "agent/sources/annotate/bells.h"
#include "agent/sources/annotate/endpoint.h"
#include "agent/sources/annotate/producer.h"
#include "protocol/base/clock.h"

/** Each ring costs a descriptor and a mapping. One process may have a quarter of them. */
#define MAX_RINGS 4096
#define PROCESS_SHARE 4

/** However often programs knock, rounds are this far apart. */
#define HURRIED_ROUND_NS NS_PER_MS

/** How often rings are checked for having lost their writer, which takes a system call each. */
#define SWEEP_INTERVAL_NS (50 * NS_PER_MS)

struct annotations {
	struct source_context *context;
	struct endpoint endpoint;
	struct watch watch;
	struct inbox inbox;
	uint64_t token;

	VECTOR(struct producer) producers; // in order of arrival: a thread's old ring is read first
	size_t max_producers;

	uint64_t opened_ns;
	uint64_t emptied_ns; // when the inbox last was
	uint64_t next_sweep_ns;
	uint64_t end_ns;
	struct ring_record scratch;
};

/** Whether the capture wants nothing but its command and that command's children. */
static bool wants_only_its_command(const struct settings *settings)
{
	return !settings_sees_everything(settings) && !settings->pids.count && !settings->process;
}

/** For annotations that never reached a ring that we read, so that nobody could count them. */
static void report_unread(struct annotations *annotations, enum loss_cause cause)
{
	recorder_add_loss(annotations->context->recorder,
			  (struct loss_record){ .start_ns = annotations->emptied_ns,
						.end_ns = MIN(clock_now_ns(), annotations->end_ns),
						.subject = LOST_ANNOTATIONS,
						.cause = cause });
}

static bool has_room_for(const struct annotations *annotations, pid_t pid)
{
	size_t own = 0;
	vector_for_each(producer, &annotations->producers)
		own += producer->pid == pid;
	return annotations->producers.count < annotations->max_producers &&
	       own < annotations->max_producers / PROCESS_SHARE;
}

static void take_delivery(struct inbox *inbox, const struct delivery *delivery)
{
	struct annotations *annotations = CONTAINER_OF(inbox, struct annotations, inbox);
	const struct gharial_offer *offer = &delivery->offer;
	if (offer->magic != GHARIAL_OFFER_MAGIC ||
	    (offer->version == GHARIAL_ABI_VERSION && offer->kind != GHARIAL_OFFER_RING))
		return;

	struct producer producer;
	if (offer->version != GHARIAL_ABI_VERSION ||
	    !producer_init(&producer, delivery, offer->token == annotations->token,
			   annotations->emptied_ns)) {
		report_unread(annotations, LOSS_MALFORMED);
	} else if (!delivery->pid) { // The capture cannot see that process at all.
		producer_deinit(&producer);
	} else if (!has_room_for(annotations, delivery->pid) ||
		   !vector_append(&annotations->producers, producer)) {
		report_unread(annotations, LOSS_LIMIT);
		producer_deinit(&producer);
	}
}

static void hurry(struct annotations *annotations)
{
	source_hurry(annotations->context, annotations->emptied_ns + HURRIED_ROUND_NS);
}

static void on_connection(struct watch *watch, uint32_t events)
{
	(void)events;
	hurry(CONTAINER_OF(watch, struct annotations, watch));
}

static void annotations_destroy(void *source)
{
	struct annotations *annotations = source;
	if (!annotations)
		return;
	loop_forget(annotations->context->loop, &annotations->watch);
	vector_for_each(producer, &annotations->producers)
		producer_deinit(producer);
	vector_deinit(&annotations->producers);
	inbox_deinit(&annotations->inbox);
	endpoint_deinit(&annotations->endpoint);
	free(annotations);
}

/** Half of the descriptors are left to the rest of the capture. */
static size_t affordable_rings(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return MAX_RINGS;
	return (size_t)MIN(limit.rlim_cur / 2, MAX_RINGS);
}

static struct error *start_listening(struct annotations *annotations)
{
	struct source_context *context = annotations->context;
	uint64_t random[2]; // one names the socket for all to see; the other is the token
	AUTO_CLOSE int random_fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
	if (random_fd < 0 || read(random_fd, random, sizeof(random)) != sizeof(random))
		return error_from_errno(errno, "cannot read /dev/urandom");
	annotations->token = random[1] | 1;

	bool is_private = wants_only_its_command(context->settings);
	char text[GHARIAL_TOKEN_DIGITS + 1 + GHARIAL_ADDRESS_SIZE];
	snprintf(text, sizeof(text), "%s%016" PRIx64,
		 is_private ? GHARIAL_LAUNCH_PREFIX : GHARIAL_OPEN_PREFIX, random[0]);
	TRY(endpoint_init(&annotations->endpoint, text));
	if (!is_private && !endpoint_is_published(&annotations->endpoint))
		recorder_add_finding(
			context->recorder, "annotations-unpublished",
			"make " GHARIAL_SYSTEM_FOLDER " writable for gatord",
			"only a launched command can annotate: no folder takes a socket");

	snprintf(text, sizeof(text), "%016" PRIx64 ":%s", annotations->token,
		 annotations->endpoint.address);
	properties_add(context->command_environment, GHARIAL_VARIABLE, text);
	inbox_init(&annotations->inbox, annotations->endpoint.fd, ENDPOINT_BACKLOG, take_delivery);
	return NULL;
}

static struct error *annotations_open(struct source_context *context, void **source)
{
	struct annotations *annotations = calloc(1, sizeof(*annotations));
	if (!annotations)
		return error_no_memory();
	annotations->context = context;
	annotations->endpoint.fd = -1;
	annotations->max_producers = affordable_rings();
	annotations->opened_ns = clock_now_ns();
	annotations->end_ns = UINT64_MAX;

	AUTO_DESTROY(error) struct error *error = start_listening(annotations);
	if (error) {
		recorder_add_finding(context->recorder, "no-annotations",
				     "let gatord read /dev/urandom and make Unix sockets",
				     "programs cannot annotate: %s", error->message);
		annotations_destroy(TAKE(annotations));
	}
	*source = annotations;
	return NULL;
}

static struct error *annotations_arm(void *source)
{
	struct annotations *annotations = source;
	struct source_context *context = annotations->context;
	annotations->emptied_ns = context->start_ns;
	annotations->watch =
		(struct watch){ .fd = annotations->endpoint.fd, .ready = on_connection };
	// Edge-triggered, because connections stay queued until the round that they ask for.
	TRY(loop_watch(context->loop, &annotations->watch, EPOLLIN | EPOLLET));
	return wants_only_its_command(context->settings) ? NULL : bells_ring_all();
}

static void empty_inbox(struct annotations *annotations)
{
	uint64_t now_ns = MIN(clock_now_ns(), annotations->end_ns);
	if (!inbox_empty(&annotations->inbox))
		report_unread(annotations, LOSS_LIMIT);
	annotations->emptied_ns = now_ns;
}

/** False once the producer has nothing more to give. */
static bool collect_from(struct annotations *annotations, struct producer *producer,
			 const struct round *round, bool sweep)
{
	bool abandoned = sweep && ring_reader_is_abandoned(&producer->ring);
	if (!producer_collect(producer, round))
		return false;
	if (!ring_reader_unread(&producer->ring))
		return !abandoned;
	hurry(annotations); // It waits for the tasks to catch up, and may be filling meanwhile.
	return true;
}

static struct error *annotations_collect(void *source, uint64_t until_ns)
{
	struct annotations *annotations = source;
	struct round round = { .context = annotations->context,
			       .opened_ns = annotations->opened_ns,
			       .until_ns = until_ns,
			       .end_ns = annotations->end_ns,
			       .scratch = &annotations->scratch };
	empty_inbox(annotations);
	bool sweep = annotations->emptied_ns >= annotations->next_sweep_ns;
	if (sweep)
		annotations->next_sweep_ns = annotations->emptied_ns + SWEEP_INTERVAL_NS;

	size_t kept = 0;
	vector_for_each(producer, &annotations->producers) {
		if (collect_from(annotations, producer, &round, sweep))
			annotations->producers.items[kept++] = *producer;
		else
			producer_deinit(producer);
	}
	annotations->producers.count = kept;
	return NULL;
}

static void annotations_disarm(void *source)
{
	struct annotations *annotations = source;
	annotations->end_ns = clock_now_ns();
	loop_forget(annotations->context->loop, &annotations->watch);
	endpoint_withdraw(&annotations->endpoint);
	vector_for_each(producer, &annotations->producers)
		ring_reader_close(&producer->ring);
}

const struct source_type annotate_source = {
	.open = annotations_open,
	.arm = annotations_arm,
	.collect = annotations_collect,
	.disarm = annotations_disarm,
	.destroy = annotations_destroy,
};
