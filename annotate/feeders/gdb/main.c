/* gharial-gdb-feeder: samples a coprocessor through a GDB server, for whatever is capturing. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "annotate/feeders/gdb/dial.h"
#include "annotate/feeders/gdb/options.h"
#include "annotate/feeders/gdb/pace.h"
#include "annotate/feeders/gdb/probe.h"
#include "gator_aux.h"

#define CORE 0
#define IDLE_CHECK_NS (20 * NS_PER_MS)
/* A lower share of the rate is worth a word. */
#define ENOUGH_PERCENT 90

#define say(format, ...) fprintf(stderr, PROGRAM ": " format "\n", __VA_ARGS__)

struct feeder {
	struct feeder_options options;
	struct probe probe;
	sigset_t waiting_mask;
	uint64_t declared_ns; // the core's period, as captures know it
};

struct tally {
	uint64_t samples, weight_ns, halted_ns;
};

static volatile sig_atomic_t is_ending;

static void note_signal(int number)
{
	is_ending = number;
}

/** Signals are let in only while the core runs, so that none can leave it halted. */
static void guard_signals(sigset_t *waiting_mask)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, waiting_mask);
	for (size_t i = 0; i < sizeof(endings) / sizeof(*endings); i++) {
		// Under nohup, that one stays ignored.
		if (signal(endings[i], note_signal) == SIG_IGN && endings[i] == SIGHUP)
			signal(SIGHUP, SIG_IGN);
	}
	signal(SIGPIPE, SIG_IGN);
}

/** What is wrong with the file, or NULL. */
static const char *declare_image(const struct feeder_options *options, size_t *word_size)
{
	unsigned char ident[EI_NIDENT] = { 0 };
	int fd = open(options->image, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return strerror(errno);
	bool is_elf = pread(fd, ident, sizeof(ident), 0) > 0 && !memcmp(ident, ELFMAG, SELFMAG);
	close(fd);
	if (!is_elf || ident[EI_DATA] != ELFDATA2LSB)
		return "it is no little-endian ELF file; give the linker's output, not a .bin or "
		       ".hex";
	*word_size = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	int error = gator_aux_image(CORE, options->image, 0, options->bias);
	return error ? strerror(error) : NULL;
}

static void declare_period(struct feeder *feeder, uint64_t period_ns)
{
	if (period_ns != feeder->declared_ns)
		gator_aux_core(CORE, feeder->options.name, period_ns);
	feeder->declared_ns = period_ns;
}

static bool take_sample(struct feeder *feeder, struct pace *pace, struct tally *tally)
{
	uint64_t pc, halted_ns = gator_get_time();
	if (!probe_sample(&feeder->probe, &pc))
		return false;
	uint64_t resumed_ns = gator_get_time();
	declare_period(feeder, pace_count(pace, halted_ns, resumed_ns));
	gator_aux_sample(CORE, halted_ns, pc);
	tally->samples++;
	tally->weight_ns += feeder->declared_ns;
	tally->halted_ns += resumed_ns - halted_ns;
	return true;
}

static void report(const struct feeder *feeder, struct tally tally)
{
	if (!tally.samples)
		return;
	double rate = (double)tally.samples * NS_PER_S / (double)tally.weight_ns;
	say("took %" PRIu64 " samples, with halts of %.3f ms on average", tally.samples,
	    (double)tally.halted_ns / (double)tally.samples / NS_PER_MS);
	if (rate * 100 < (double)feeder->options.rate * ENOUGH_PERCENT)
		say("the probe managed %.0f of %" PRIu64 " samples a second, so each weighs more",
		    rate, feeder->options.rate);
}

static bool follow_capture(struct feeder *feeder)
{
	struct pace pace = { .period_ns = NS_PER_S / feeder->options.rate };
	struct tally tally = { 0 };
	bool is_well = true;
	say("%s", "sampling");
	pace_start(&pace, gator_get_time());
	while (is_well) {
		is_well = probe_wait(&feeder->probe, pace.due_ns, &feeder->waiting_mask);
		if (!is_well || is_ending || !gator_aux_is_capturing())
			break;
		if (gator_get_time() >= pace.due_ns)
			is_well = take_sample(feeder, &pace, &tally);
	}
	report(feeder, tally);
	declare_period(feeder, pace.period_ns);
	return is_well;
}

static bool serve(struct feeder *feeder)
{
	const struct feeder_options *options = &feeder->options;
	if (feeder->probe.may_have_trapped)
		say("the core was halted at 0x%" PRIx64 ", by a breakpoint or only by this "
		    "connection, and has been resumed",
		    feeder->probe.first_pc);
	if (!options->image)
		say("%s", "without --image, samples will have no function names");
	say("ready: while a capture runs, it halts the core %s for each sample, %" PRIu64
	    " times a second",
	    options->name, options->rate);
	bool is_well = true;
	while (is_well && !is_ending)
		is_well = gator_aux_is_capturing()
				  ? follow_capture(feeder)
				  : probe_wait(&feeder->probe, gator_get_time() + IDLE_CHECK_NS,
					       &feeder->waiting_mask);
	return is_well;
}

static bool connect_and_serve(struct feeder *feeder, size_t word_size)
{
	struct probe *probe = &feeder->probe;
	probe->remote.address = feeder->options.address;
	probe->remote.timeout_ns = feeder->options.timeout_s * NS_PER_S;
	guard_signals(&feeder->waiting_mask);
	int fd = dial(&probe->remote);
	if (fd < 0)
		return false;
	bool is_well = probe_attach(probe, fd, feeder->options.pc, word_size) && serve(feeder);
	probe_detach(probe);
	return is_well;
}

int main(int argc, char **argv)
{
	static struct feeder feeder;
	feeder.options = feeder_options_parse(argc, argv);
	ANNOTATE_SETUP;
	size_t word_size = 4;
	const char *problem =
		feeder.options.image ? declare_image(&feeder.options, &word_size) : NULL;
	if (problem) {
		say("cannot use the image %s: %s", feeder.options.image, problem);
		return 1;
	}
	declare_period(&feeder, NS_PER_S / feeder.options.rate);
	if (connect_and_serve(&feeder, word_size))
		return 0;
	say("%s", feeder.probe.remote.problem);
	return 1;
}
