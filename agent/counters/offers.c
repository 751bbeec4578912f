#include "agent/counters/offers.h"

#include <strings.h>

#include "agent/counters/statement.h"

void offers_deinit(struct offers *offers)
{
	definitions_deinit(&offers->definitions);
}

void offers_add(struct offers *offers, const struct counter_spec *spec, const char *problem,
		const char *remedy)
{
	struct definitions *definitions = &offers->definitions;
	size_t at = 0;
	while (at < definitions->all.count &&
	       strcasecmp((const char *)definitions->all.items[at].record.counter.name.data,
			  spec->name) != 0)
		at++;
	bool is_known = at < definitions->all.count;
	if (is_known && !definitions->all.items[at].record.counter.problem.size)
		return;
	struct statement statement;
	statement_init(&statement, spec, problem, remedy);
	statement.record.id = at + 1;
	if (!definitions_add(definitions, BLOCK_COUNTERS, &statement.record))
		offers->failed = true;
	else if (is_known)
		definitions->all.items[at] = definitions->all.items[--definitions->all.count];
}
