#include "agent/sources/polled/sensors.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "agent/sources/polled/reader.h"

#define MAX_SENSORS 1024
#define MAX_CREWS 128
#define TRIAL_NS NS_PER_S
#define PATIENCE_NS (300 * NS_PER_MS) // for a sensor that others wait for, or the capture's ends
#define SILENCE_NS NS_PER_S	      // after which a sensor is not counted
#define REAP_NS (200 * NS_PER_MS)

/** A process, and the sensors that point here. */
struct crew {
	struct reader_process reader;
	bool is_shared;
	uint16_t asked[MAX_SENSORS];
	size_t asked_count, answer_count;
	uint64_t heard_ns; // when it was asked, or last answered
	bool is_silent;	   // and that has been delivered
};

struct sensors {
	struct poller *poller;
	VECTOR(struct sensor *) all;
	VECTOR(struct crew *) crews;
	struct reading *trials; // while the source opens: one for each sensor
};

struct error *sensors_create(struct poller *poller, struct sensors **out)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return error_no_memory();
	(*out)->poller = poller;
	return NULL;
}

void sensors_destroy(struct sensors *sensors)
{
	if (!sensors)
		return;
	vector_for_each(crew, &sensors->crews)
		reader_kill(&(*crew)->reader);
	// One that a driver holds on to dies when the driver lets go, and init collects it.
	uint64_t deadline_ns = clock_now_ns() + REAP_NS;
	vector_for_each(crew, &sensors->crews)
		reader_reap(&(*crew)->reader, deadline_ns);
	vector_deinit(&sensors->crews);
	vector_deinit(&sensors->all);
	free(sensors);
}

void sensors_add(struct sensors *sensors, struct sensor *sensor)
{
	sensor->fd = -1;
	if (sensors->all.count < MAX_SENSORS)
		sensors->poller->failed |= !vector_append(&sensors->all, sensor);
	else
		recorder_add_finding(sensors->poller->recorder, "many-sensors", "ask for fewer",
				     "only %d sensors and files are read", MAX_SENSORS);
}

static void deliver(struct sensors *sensors, size_t number, const struct reading *reading)
{
	if (sensors->trials) {
		sensors->trials[number] = *reading;
		return;
	}
	struct sensor *sensor = sensors->all.items[number];
	sensor->deliver(sensors->poller, sensor, reading);
	int problem = reading->problem;
	if (!problem || sensor->has_finding ||
	    (sensor->may_rest && (problem == EBUSY || problem == ENOENT)))
		return;
	sensor->has_finding = true;
	char code[32];
	snprintf(code, sizeof(code), "counter-gap:%zu", number + 1);
	recorder_add_finding(sensors->poller->recorder, code,
			     "check the file with cat, and any regex with grep -E",
			     "%s was not counted for some or all of the time: %s", sensor->path,
			     sensor_explain(problem));
}

static void fail_crew(struct sensors *sensors, const struct crew *crew, int problem,
		      uint64_t time_ns)
{
	for (size_t i = 0; i < sensors->all.count; i++) {
		if (sensors->all.items[i]->crew == crew)
			deliver(sensors, i,
				&(struct reading){ .time_ns = time_ns, .problem = problem });
	}
}

/** A crew for one sensor, or with NULL to share. Without a process it fails when it is asked. */
static struct crew *hire(struct sensors *sensors, const struct sensor *alone)
{
	struct crew *crew = poller_alloc(sensors->poller, sizeof(*crew));
	if (!crew || !vector_append(&sensors->crews, crew)) {
		sensors->poller->failed = true;
		return NULL;
	}
	crew->is_shared = !alone;
	reader_start(&crew->reader, sensors->all.items, alone);
	return crew;
}

static void dismiss(struct sensors *sensors, struct crew *crew)
{
	reader_kill(&crew->reader);
	crew->asked_count = crew->answer_count = 0;
	vector_for_each(sensor, &sensors->all) {
		if ((*sensor)->crew == crew)
			(*sensor)->crew = NULL;
	}
}

static bool is_busy(const struct crew *crew)
{
	return crew->answer_count < crew->asked_count;
}

static void ask(struct sensors *sensors, struct crew *crew)
{
	if (is_busy(crew))
		return;
	crew->asked_count = crew->answer_count = 0;
	for (size_t i = 0; i < sensors->all.count; i++) {
		const struct sensor *sensor = sensors->all.items[i];
		if (sensor->crew == crew && poller_is_due(sensors->poller, MAX(sensor->period, 1)))
			crew->asked[crew->asked_count++] = (uint16_t)i;
	}
	if (!crew->asked_count)
		return;
	crew->heard_ns = poller_now_ns();
	if (send(crew->reader.fd, crew->asked, crew->asked_count * sizeof(*crew->asked),
		 MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
		fail_crew(sensors, crew, PROBLEM_NO_READER, crew->heard_ns);
		dismiss(sensors, crew);
	}
}

static void listen_to(struct sensors *sensors, struct crew *crew)
{
	while (is_busy(crew)) {
		// An answer is written whole, so it arrives whole.
		struct reading readings[32];
		size_t room = MIN(ARRAY_SIZE(readings), crew->asked_count - crew->answer_count);
		ssize_t size =
			recv(crew->reader.fd, readings, room * sizeof(*readings), MSG_DONTWAIT);
		if (size < 0 && errno == EAGAIN)
			return;
		if (size <= 0 || (size_t)size % sizeof(*readings)) {
			// A death in the middle of a reading is the work of its limits.
			fail_crew(sensors, crew,
				  size == 0 && !crew->is_shared ? PROBLEM_COSTLY
								: PROBLEM_NO_READER,
				  crew->heard_ns);
			dismiss(sensors, crew);
			return;
		}
		for (size_t i = 0; i < (size_t)size / sizeof(*readings); i++) {
			// A late answer to the trial can be from before the capture.
			crew->heard_ns = readings[i].time_ns =
				MAX(readings[i].time_ns, sensors->poller->context->start_ns);
			size_t number = crew->asked[crew->answer_count++];
			if (sensors->all.items[number]->crew == crew)
				deliver(sensors, number, &readings[i]);
		}
		crew->is_silent = false;
	}
}

/** Leaves a shared process to the sensor that it is stuck on, and gives the rest a new one. */
static void part_from_laggard(struct sensors *sensors, struct crew *crew)
{
	struct sensor *laggard = sensors->all.items[crew->asked[crew->answer_count]];
	struct crew *successor = hire(sensors, NULL);
	vector_for_each(sensor, &sensors->all) {
		if ((*sensor)->crew == crew && *sensor != laggard)
			(*sensor)->crew = successor;
	}
	crew->is_shared = false;
}

static void check_progress(struct sensors *sensors, struct crew *crew, uint64_t silence_ns)
{
	if (!is_busy(crew) || crew->is_silent)
		return;
	uint64_t waited_ns = poller_now_ns() - crew->heard_ns;
	if (crew->is_shared && waited_ns >= PATIENCE_NS && sensors->crews.count < MAX_CREWS &&
	    !sensors->poller->is_last)
		part_from_laggard(sensors, crew);
	if (waited_ns >= silence_ns) {
		crew->is_silent = true;
		fail_crew(sensors, crew, PROBLEM_SILENT, crew->heard_ns);
	}
}

/** Takes answers as they come, from each crew until it has been quiet for @p patience_ns. */
static void await_answers(struct sensors *sensors, uint64_t patience_ns)
{
	uint64_t end_ns = clock_now_ns() + patience_ns;
	vector_for_each(item, &sensors->crews) {
		struct crew *crew = *item;
		for (listen_to(sensors, crew); is_busy(crew); listen_to(sensors, crew)) {
			int timeout_ms =
				clock_timeout_ms(MIN(end_ns, crew->heard_ns + patience_ns));
			if (!timeout_ms)
				break;
			poll(&(struct pollfd){ crew->reader.fd, POLLIN, 0 }, 1, timeout_ms);
		}
	}
}

static void ask_all(struct sensors *sensors)
{
	vector_for_each(crew, &sensors->crews)
		ask(sensors, *crew);
}

static void settle_all(struct sensors *sensors)
{
	const struct reading *trials = TAKE(sensors->trials);
	for (size_t i = 0; i < sensors->all.count; i++) {
		struct sensor *sensor = sensors->all.items[i];
		if (sensor->settle && !sensor->settle(sensors->poller, sensor, &trials[i])) {
			if (sensor->crew && !sensor->crew->is_shared)
				dismiss(sensors, sensor->crew);
			sensor->crew = NULL;
		}
	}
}

void sensors_start(struct sensors *sensors)
{
	sensors->trials =
		poller_alloc(sensors->poller, sensors->all.count * sizeof(struct reading));
	if (!sensors->trials)
		return;
	struct crew *shared = NULL;
	for (size_t i = 0; i < sensors->all.count; i++) {
		struct sensor *sensor = sensors->all.items[i];
		if (!sensor->needs_own_room && !shared)
			shared = hire(sensors, NULL);
		sensor->crew = sensor->needs_own_room ? hire(sensors, sensor) : shared;
		sensors->trials[i].problem = PROBLEM_SILENT;
	}
	ask_all(sensors);
	await_answers(sensors, TRIAL_NS);
	settle_all(sensors);
}

void sensors_poll(struct sensors *sensors)
{
	const struct poller *poller = sensors->poller;
	if (poller->is_last)
		await_answers(sensors, PATIENCE_NS);
	for (size_t i = 0; i < sensors->crews.count; i++) { // It may grow.
		listen_to(sensors, sensors->crews.items[i]);
		check_progress(sensors, sensors->crews.items[i], SILENCE_NS);
	}
	ask_all(sensors);
	if (!poller->count || poller->is_last)
		await_answers(sensors, PATIENCE_NS);
	for (size_t i = 0; poller->is_last && i < sensors->crews.count; i++)
		check_progress(sensors, sensors->crews.items[i], PATIENCE_NS);
}
