/* What a GDB server sends to the feeder: packets, and the description of its registers. */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"

// The feeder is a program of its own, and has no library to link.
#include "annotate/feeders/gdb/description.c" // NOLINT(bugprone-suspicious-include)
#include "annotate/feeders/gdb/packet.c"      // NOLINT(bugprone-suspicious-include)

static void read_reply(struct packet *packet)
{
	uint64_t value;
	fuzz_require(packet->size <= PACKET_MAX_SIZE && !packet->data[packet->size]);
	fuzz_require(!packet_is_output(packet) || packet_stop_signal(packet) < 0);
	for (size_t size = 0; size <= 9; size++) {
		if (packet_read_register(packet, packet->sum % 8, size, &value))
			fuzz_require(size == 8 || (size < 8 && !(value >> (8 * size))));
	}
	size_t escaped_size = packet->size;
	fuzz_require(!packet_unescape(packet) || packet->size <= escaped_size);
}

static void feed(struct packet *packet, const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (packet_feed(packet, (char)data[i]) == PACKET_WHOLE)
			read_reply(packet);
	}
}

/** Every file is the input, so one that includes any includes itself. */
static char *fetch_input(void *input, const char *name)
{
	fuzz_require(!strpbrk(name, "$#*}:"));
	return bytes_to_string(*(struct bytes *)input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct packet packet;
	packet.state = PACKET_BETWEEN;
	feed(&packet, data, size);

	// Again with a frame and a checksum, which chance seldom gets right.
	char tail[] = "#00";
	feed(&packet, (const uint8_t *)"$", 1);
	feed(&packet, data, size);
	snprintf(tail, sizeof(tail), "#%02x", packet.sum);
	feed(&packet, (const uint8_t *)tail, strlen(tail));

	struct register_place place;
	if (description_find(fetch_input, &(struct bytes){ data, size },
			     (struct register_wish){ 0 }, &place))
		fuzz_require(place.size >= 1 && place.size <= 8);
	return 0;
}
