#include "agent/sources/polled/pi_firmware.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "protocol/base/text.h"

#define PROPERTY_CALL _IOWR(100, 0, char *)
#define ANSWERED UINT32_C(0x80000000)
#define ARM_CLOCK 3
#define COMMAND_WORDS 256

enum tag {
	GET_MAX_CLOCK_RATE = 0x00030004,
	GET_THROTTLED = 0x00030046,
	GET_CLOCK_MEASURED = 0x00030047,
	GET_GENCMD_RESULT = 0x00030080,
};

/** One tag, which a word of 0 follows. */
struct message {
	uint32_t size, status;
	uint32_t tag, value_size, tag_status;
	uint32_t value[COMMAND_WORDS + 1];
};

/** Sends @p count words, and replaces them with the answer. Gives 0 or an errno value. */
static int call(struct sensor *sensor, enum tag tag, uint32_t *value, uint32_t count)
{
	if (sensor->fd < 0 && (sensor->fd = open(sensor->path, O_RDONLY | O_CLOEXEC)) < 0)
		return errno;
	uint32_t size = count * (uint32_t)sizeof(*value);
	struct message message = {
		.size = (uint32_t)(offsetof(struct message, value) + size + sizeof(*value)),
		.tag = tag,
		.value_size = size,
	};
	memcpy(message.value, value, size);
	if (ioctl(sensor->fd, PROPERTY_CALL, &message) < 0)
		return errno;
	memcpy(value, message.value, size);
	return message.tag_status & ANSWERED ? 0 : EOPNOTSUPP;
}

/**
 * The kernel clears the sticky bits of GET_THROTTLED every two seconds. So what happened longer ago
 * is asked for as `vcgencmd get_throttled` does it, where the firmware takes commands this way.
 */
static uint32_t flags_since_boot(struct sensor *sensor)
{
	uint32_t value[COMMAND_WORDS] = { 0 }; // an error code, then the command or its answer
	char *text = (char *)&value[1];
	memcpy(text, "get_throttled", sizeof("get_throttled"));
	if (call(sensor, GET_GENCMD_RESULT, value, COMMAND_WORDS) || value[0] ||
	    !text_starts_with(text, "throttled="))
		return 0;
	value[COMMAND_WORDS - 1] = 0;
	return (uint32_t)strtoul(strchr(text, '=') + 1, NULL, 16) >> PI_STICKY_SHIFT
									     << PI_STICKY_SHIFT;
}

int pi_read_flags(struct sensor *sensor, struct reading *out)
{
	static uint32_t earlier; // of the helper process
	if (sensor->fd < 0)
		earlier = flags_since_boot(sensor);
	uint32_t flags = 0; // As a request, these are the sticky bits to clear.
	int errnum = call(sensor, GET_THROTTLED, &flags, 1);
	out->number.whole = flags;
	out->extra = earlier;
	return errnum;
}

int pi_read_clock(struct sensor *sensor, struct reading *out)
{
	static uint32_t nominal[2] = { ARM_CLOCK };
	if (sensor->fd < 0 && call(sensor, GET_MAX_CLOCK_RATE, nominal, 2))
		nominal[1] = 0;
	uint32_t measured[2] = { ARM_CLOCK };
	int errnum = call(sensor, GET_CLOCK_MEASURED, measured, 2);
	out->number.whole = measured[1];
	out->extra = nominal[1];
	return errnum || measured[1] ? errnum : ENODATA;
}

int pi_read_flags_file(struct sensor *sensor, struct reading *out)
{
	char text[32] = "0x";
	int errnum = sensor_read_text(sensor, text + 2, sizeof(text) - 2);
	return errnum ? errnum : number_parse(text, &out->number) ? 0 : PROBLEM_NO_NUMBER;
}
