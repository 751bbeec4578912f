#include "agent/counters/statement.h"

#include <stdio.h>

static enum counter_display usual_display(enum counter_class class)
{
	return class == COUNTER_ABSOLUTE   ? DISPLAY_MAXIMUM
	       : class == COUNTER_ACTIVITY ? DISPLAY_AVERAGE
					   : DISPLAY_ACCUMULATE;
}

void statement_init(struct statement *statement, const struct counter_spec *spec,
		    const char *problem, const char *remedy)
{
	statement->multiplier[0] = '\0';
	if (spec->multiplier != 0 && spec->multiplier != 1)
		snprintf(statement->multiplier, sizeof(statement->multiplier), "%.15g",
			 spec->multiplier);
	statement->record = (struct counter_record){
		.name = bytes_from_string(spec->name),
		.aliases = bytes_from_string(spec->aliases),
		.title = bytes_from_string(spec->title),
		.label = bytes_from_string(spec->label),
		.description = bytes_from_string(spec->description),
		.unit = bytes_from_string(spec->unit),
		.class = spec->class ? spec->class : COUNTER_DELTA,
		.display = spec->display ? spec->display : usual_display(spec->class),
		.traits = spec->traits,
		.multiplier = bytes_from_string(statement->multiplier),
		.color = spec->color,
		.formula = bytes_from_string(spec->formula),
		.problem = bytes_from_string(problem),
		.remedy = bytes_from_string(remedy),
	};
}
