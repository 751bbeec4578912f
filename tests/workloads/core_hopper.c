/*
 * core_hopper FIRST.so SECOND.so
 *
 * Loads two libraries in turn, so that each takes the other's address. It maps each on one core and
 * at once runs its plugin() on another, so a mapping and its first samples are in different rings.
 * Only use_first() calls the first library, and only use_second() the second.
 */
#include <dlfcn.h>
#include <err.h>
#include <sched.h>

#include "workload.h"

enum {
	TURNS = 200
};

typedef void plugin_fn(void);

static cpu_set_t allowed;

static void hop_to_next_core(void)
{
	size_t core = (size_t)sched_getcpu();
	do
		core = (core + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(core, &allowed));
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET(core, &only);
	if (sched_setaffinity(0, sizeof(only), &only) < 0)
		err(1, "cannot move to core %zu", core);
}

static DISTINCT void use_first(plugin_fn *plugin)
{
	plugin();
	KEEP_FRAME();
}

static DISTINCT void use_second(plugin_fn *plugin)
{
	plugin();
	KEEP_FRAME();
}

static void visit(const char *path, void (*use)(plugin_fn *))
{
	void *library = dlopen(path, RTLD_NOW);
	plugin_fn *plugin = library ? (plugin_fn *)dlsym(library, "plugin") : NULL;
	if (!plugin)
		errx(1, "%s", dlerror());
	hop_to_next_core();
	use(plugin);
	dlclose(library);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: core_hopper FIRST.so SECOND.so");
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		err(1, "cannot list the cores");
	for (int turn = 0; turn < TURNS; turn++) {
		visit(argv[1], use_first);
		visit(argv[2], use_second);
	}
	return 0;
}
