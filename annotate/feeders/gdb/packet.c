#include "annotate/feeders/gdb/packet.h"

#include <string.h>

#define ESCAPE '}'
#define ESCAPE_BIT 0x20
/* After a star, a character's code less this says how often the last one is repeated. */
#define RUN_BASE 29

static int hex_digit(char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	int lower = digit | 0x20;
	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static int hex_byte(char high, char low)
{
	return hex_digit(high) < 0 || hex_digit(low) < 0 ? -1
							 : hex_digit(high) * 16 + hex_digit(low);
}

static void append(struct packet *packet, char byte, size_t count)
{
	if (count > PACKET_MAX_SIZE - packet->size) {
		packet->is_damaged = true;
		return;
	}
	memset(packet->data + packet->size, byte, count);
	packet->size += count;
}

static void begin(struct packet *packet, bool is_notification)
{
	packet->state = PACKET_IN_DATA;
	packet->is_notification = is_notification;
	packet->is_damaged = false;
	packet->size = 0;
	packet->sum = 0;
}

static void feed_data(struct packet *packet, char byte)
{
	if (byte == '#') {
		packet->is_damaged |= packet->state == PACKET_AT_COUNT;
		packet->state = PACKET_AT_SUM;
		return;
	}
	packet->sum = (uint8_t)(packet->sum + (uint8_t)byte);
	if (packet->state == PACKET_AT_COUNT) {
		packet->state = PACKET_IN_DATA;
		if (packet->size && byte >= ' ' && byte <= '~')
			append(packet, packet->data[packet->size - 1], (size_t)(byte - RUN_BASE));
		else
			packet->is_damaged = true;
	} else if (byte == '*') {
		packet->state = PACKET_AT_COUNT;
	} else {
		append(packet, byte, 1);
	}
}

static enum packet_event finish(struct packet *packet, char last_digit)
{
	packet->state = PACKET_BETWEEN;
	packet->data[packet->size] = '\0';
	if (packet->is_notification)
		return PACKET_NOTHING;
	return packet->is_damaged || hex_byte(packet->first_digit, last_digit) != packet->sum
		       ? PACKET_DAMAGED
		       : PACKET_WHOLE;
}

enum packet_event packet_feed(struct packet *packet, char byte)
{
	if (byte == '$' || (byte == '%' && packet->state == PACKET_BETWEEN)) {
		begin(packet, byte == '%');
		return PACKET_NOTHING;
	}
	switch (packet->state) {
	case PACKET_BETWEEN:
		return byte == '+' ? PACKET_ACK : byte == '-' ? PACKET_NAK : PACKET_NOISE;
	case PACKET_AT_SUM:
		packet->first_digit = byte;
		packet->state = PACKET_IN_SUM;
		return PACKET_NOTHING;
	case PACKET_IN_SUM:
		return finish(packet, byte);
	default:
		feed_data(packet, byte);
		return PACKET_NOTHING;
	}
}

bool packet_unescape(struct packet *packet)
{
	size_t size = 0;
	for (size_t i = 0; i < packet->size; i++) {
		bool is_escaped = packet->data[i] == ESCAPE;
		if (is_escaped && ++i == packet->size)
			return false;
		packet->data[size++] = (char)(packet->data[i] ^ (is_escaped ? ESCAPE_BIT : 0));
	}
	packet->data[size] = '\0';
	packet->size = size;
	return true;
}

uint8_t packet_checksum(const char *text)
{
	unsigned sum = 0;
	for (; *text; text++)
		sum += (uint8_t)*text;
	return (uint8_t)sum;
}

bool packet_is_output(const struct packet *packet)
{
	return packet->data[0] == 'O' && (packet->size == 1 || hex_digit(packet->data[1]) >= 0);
}

int packet_stop_signal(const struct packet *packet)
{
	return packet->size >= 3 && (packet->data[0] == 'S' || packet->data[0] == 'T')
		       ? hex_byte(packet->data[1], packet->data[2])
		       : -1;
}

bool packet_read_register(const struct packet *packet, size_t offset, size_t size, uint64_t *out)
{
	size_t available = packet->size / 2;
	// An error is an E and two digits, so its length is odd.
	if (packet->size % 2 || !size || size > sizeof(*out) || offset > available ||
	    size > available - offset)
		return false;
	*out = 0;
	for (size_t i = offset + size; i-- > offset;) {
		int byte = hex_byte(packet->data[2 * i], packet->data[2 * i + 1]);
		if (byte < 0)
			return false;
		*out = *out << 8 | (uint64_t)byte;
	}
	return true;
}
