/* The temperature of each thermal zone. */
#include "agent/sources/polled/sensor.h"
#include "protocol/base/text.h"

#define FOLDER "/sys/class/thermal"
#define MILLIDEGREES_PER_UNIT 100

static const struct counter_spec any_zone = {
	.name = "temperature",
	.aliases = "temperature-*",
	.title = "Temperature",
	.description = "The temperature of a thermal zone",
	.unit = "°C",
	.class = COUNTER_ABSOLUTE,
	.multiplier = MILLIDEGREES_PER_UNIT / 1000.0,
	.traits = COUNTER_BY_DEFAULT | COUNTER_OVERLAY | COUNTER_LINE,
};

static bool thermal_open(struct poller *poller, void *state)
{
	(void)state;
	AUTO(vector_deinit) string_list zones = { 0 };
	AUTO(vector_deinit) string_list names = { 0 };
	poller_find(poller, FOLDER, "thermal_zone*", &zones);
	vector_for_each(zone, &zones) {
		const char *type = poller_line(poller, *zone, "type");
		struct counter_spec spec = any_zone;
		spec.label = *type ? type : text_base_name(*zone);
		spec.name = poller_format(poller, "temperature-%s",
					  poller_unique_slug(poller, &names, spec.label));
		spec.aliases = zone == zones.items ? any_zone.name : NULL;
		gauge_offer(poller, &spec, poller_format(poller, "%s/temp", *zone),
			    MILLIDEGREES_PER_UNIT, 1);
	}
	if (!zones.count)
		poller_lack(poller, &any_zone, "load the board's thermal driver",
			    FOLDER " has no zone");
	return false;
}

const struct family thermal_family = { .open = thermal_open };
