/* The sensors of hardware monitoring chips. */
#include "agent/sources/polled/hwmon.h"

#include "agent/sources/polled/sensor.h"
#include "protocol/base/text.h"

#define FOLDER "/sys/class/hwmon"

/* In the order by which libsensors, and so gator, numbers a chip's features. */
static const struct kind {
	const char *prefix, *title, *unit;
	double multiplier;
	enum counter_class class;
} kinds[] = {
	{ "in", "Voltage", "V", 1e-3, COUNTER_ABSOLUTE },
	{ "fan", "Fan", "RPM", 1, COUNTER_ABSOLUTE },
	{ "temp", "Temperature", "°C", 1e-3, COUNTER_ABSOLUTE },
	{ "power", "Power", "W", 1e-6, COUNTER_ABSOLUTE },
	{ "energy", "Energy", "J", 1e-6, COUNTER_DELTA },
	{ "curr", "Current", "A", 1e-3, COUNTER_ABSOLUTE },
	{ "humidity", "Humidity", "%", 1e-3, COUNTER_ABSOLUTE },
};

/* Parts of a device's path: slow or shared buses, disks, radios, and copies of thermal zones. */
static const char *const costly_places[] = {
	"/i2c-", "/spi", "/w1_",       "/usb",	  "mdio",
	"/nvme", "/ata", "/ieee80211", "/target", "/thermal/"
};

struct chip {
	const char *folder, *name, *slug;
	size_t number;
	unsigned feature_count;
	bool is_cheap;
};

/** Whether reading it unasked disturbs nothing. Reading a disk can keep it from spinning down. */
static bool is_cheap(struct poller *poller, const struct chip *chip)
{
	AUTO_FREE char *place = realpath(chip->folder, NULL);
	for (size_t i = 0; place && i < ARRAY_SIZE(costly_places); i++) {
		if (strstr(place, costly_places[i]))
			return false;
	}
	return place && strcmp(chip->name, "drivetemp") != 0 &&
	       strcmp(poller_line(poller, chip->folder, "device/power/runtime_status"),
		      "suspended") != 0;
}

static void offer_feature(struct poller *poller, struct chip *chip, const struct kind *kind,
			  const char *path)
{
	const char *file = text_base_name(path);
	const char *feature = poller_format(poller, "%.*s", (int)strcspn(file, "_"), file);
	const char *label =
		poller_line(poller, chip->folder, poller_format(poller, "%s_label", feature));
	struct counter_spec spec = {
		.name = poller_format(poller, "hwmon-%s-%s", chip->slug, feature),
		.aliases = poller_format(poller, "hwmon_%s_%zu_%u", chip->name, chip->number,
					 chip->feature_count++),
		.title = kind->title,
		.label = poller_format(poller, "%s %s", chip->name, *label ? label : feature),
		.description = poller_format(poller, "%s from %s", kind->title, path),
		.unit = kind->unit,
		.class = kind->class,
		.multiplier = kind->multiplier,
		.traits =
			COUNTER_OVERLAY | COUNTER_LINE | (chip->is_cheap ? COUNTER_BY_DEFAULT : 0),
	};
	gauge_offer(poller, &spec, path, 1, poller_names(poller, &spec) ? 1 : POLLS_PER_SECOND);
}

static void offer_chip(struct poller *poller, struct chip *chip)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		AUTO(vector_deinit) string_list paths = { 0 };
		poller_find(poller, chip->folder,
			    poller_format(poller, "%s[0-9]*_input", kind->prefix), &paths);
		if (!paths.count) // as some meters of power have it
			poller_find(poller, chip->folder,
				    poller_format(poller, "%s[0-9]*_average", kind->prefix),
				    &paths);
		vector_for_each(path, &paths)
			offer_feature(poller, chip, kind, *path);
	}
}

/** Older drivers keep their files one folder down. */
static struct chip identify(struct poller *poller, const char *folder)
{
	const char *name = poller_line(poller, folder, "name");
	const char *older = *name ? "" : poller_line(poller, folder, "device/name");
	if (*older)
		return (struct chip){ .folder = poller_format(poller, "%s/device", folder),
				      .name = older };
	return (struct chip){ .folder = folder, .name = *name ? name : text_base_name(folder) };
}

const char *hwmon_find(struct poller *poller, const char *name)
{
	AUTO(vector_deinit) string_list folders = { 0 };
	poller_find(poller, FOLDER, "hwmon*", &folders);
	vector_for_each(folder, &folders) {
		if (!strcmp(identify(poller, *folder).name, name))
			return *folder;
	}
	return NULL;
}

static bool hwmon_open(struct poller *poller, void *state)
{
	(void)state;
	AUTO(vector_deinit) string_list folders = { 0 };
	AUTO(vector_deinit) string_list names = { 0 };
	poller_find(poller, FOLDER, "hwmon*", &folders);
	bool has_any = false;
	for (size_t i = 0; i < folders.count; i++) {
		struct chip chip = identify(poller, folders.items[i]);
		chip.number = i;
		chip.slug = poller_unique_slug(poller, &names, chip.name);
		chip.is_cheap = is_cheap(poller, &chip);
		offer_chip(poller, &chip);
		has_any |= chip.feature_count != 0;
	}
	static const struct counter_spec any_sensor = {
		.name = "hwmon",
		.aliases = "hwmon-* hwmon_*",
		.title = "Sensors",
		.description = "Voltages, currents, fans and other sensors",
		.class = COUNTER_ABSOLUTE,
		.traits = COUNTER_BY_DEFAULT,
	};
	if (!has_any)
		poller_lack(poller, &any_sensor, "load the drivers of the board's sensors",
			    FOLDER " has no sensor");
	return false;
}

const struct family hwmon_family = { .open = hwmon_open };
