/*
 * A feeder that does as its standard input says, and prints "done N" after its Nth line. A TIME is
 * 0, or "now", or a name that `stamp` has given.
 *
 *     core CORE NAME PERIOD_NS
 *     image CORE PATH|- TIME BIAS
 *     samples CORE TIME PC COUNT
 *     stamp LETTER OFFSET_NS       names the present time plus the offset
 *     await                        waits for a capture
 *     thread COMMAND...            does that in a new thread
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gator_aux.h"

static uint64_t stamps[256];

static const char *next_word(void)
{
	const char *word = strtok(NULL, " \n");
	return word ? word : "";
}

static uint64_t next_number(void)
{
	return strtoull(next_word(), NULL, 0);
}

static uint64_t next_time(void)
{
	const char *word = next_word();
	return strcmp(word, "now") ? stamps[(unsigned char)*word] : gator_get_time();
}

static void describe_core(const char *verb)
{
	uint32_t core = (uint32_t)next_number();
	if (!strcmp(verb, "core")) {
		const char *name = next_word();
		gator_aux_core(core, name, next_number());
	} else if (!strcmp(verb, "image")) {
		const char *path = next_word();
		uint64_t since = next_time();
		if (gator_aux_image(core, strcmp(path, "-") ? path : NULL, since, next_number()))
			exit(1);
	} else {
		uint64_t time = next_time(), pc = next_number();
		for (uint64_t count = next_number(); count; count--)
			gator_aux_sample(core, time, pc);
	}
}

static void *obey(void *line)
{
	const char *verb = strtok(line, " \n");
	pthread_t thread;
	if (!strcmp(verb, "thread")) {
		if (pthread_create(&thread, NULL, obey, NULL) || pthread_join(thread, NULL))
			exit(1);
	} else if (!strcmp(verb, "stamp")) {
		unsigned char letter = (unsigned char)*next_word();
		stamps[letter] = gator_get_time() + next_number();
	} else if (!strcmp(verb, "await")) {
		while (!gator_aux_is_capturing())
			usleep(1000);
	} else {
		describe_core(verb);
	}
	return NULL;
}

int main(void)
{
	ANNOTATE_SETUP;
	char line[4096];
	for (unsigned count = 1; fgets(line, sizeof(line), stdin); count++) {
		obey(line);
		printf("done %u\n", count);
		fflush(stdout);
	}
	return 0;
}
