/* For workloads whose arguments name steps, which they take one after another. */
#pragma once

#include <stdbool.h>

#include "workload.h"

struct step {
	const char *name;
	int argument_count;
	void (*run)(char **arguments);
};

static inline long number(const char *text)
{
	return strtol(text, NULL, 10);
}

static inline void check(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "failed: %s\n", what);
		abort();
	}
}

static inline void step_wait(char **arguments)
{
	(void)arguments;
	wait_for_go();
}

/** Both lists end in a null. */
static inline void run_steps(const struct step *steps, char **words)
{
	while (*words) {
		const struct step *step = steps;
		while (step->name && strcmp(step->name, *words) != 0)
			step++;
		check(step->name, *words);
		for (int i = 1; i <= step->argument_count; i++)
			check(words[i], *words);
		step->run(words + 1);
		words += 1 + step->argument_count;
	}
}
