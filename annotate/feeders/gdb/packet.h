/* The framing of the GDB remote protocol, and the forms of its replies. There is no I/O here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PACKET_MAX_SIZE 65536

enum packet_event {
	PACKET_NOTHING, // more bytes are needed
	PACKET_ACK,
	PACKET_NAK,
	PACKET_WHOLE,
	PACKET_DAMAGED, // its checksum or its run-length coding is wrong, or it is too long
	PACKET_NOISE,	// a byte that belongs to no packet
};

/** All zeros is between packets. */
struct packet {
	char data[PACKET_MAX_SIZE + 1]; // once whole: with runs expanded, and a terminator
	size_t size;

	enum {
		PACKET_BETWEEN,
		PACKET_IN_DATA,
		PACKET_AT_COUNT,
		PACKET_AT_SUM,
		PACKET_IN_SUM,
	} state;
	bool is_notification, is_damaged;
	uint8_t sum;
	char first_digit;
};

/** Takes the server's next byte. Notifications are skipped. */
enum packet_event packet_feed(struct packet *packet, char byte);

/** Undoes the escapes of binary data in a whole packet. False if it ends within one. */
bool packet_unescape(struct packet *packet);

uint8_t packet_checksum(const char *text);

/** Whether it is text for a debugger's console, which a server may send at any time. */
bool packet_is_output(const struct packet *packet);

/** The signal with which it says that the core has stopped, or -1 if it is no such reply. */
int packet_stop_signal(const struct packet *packet);

/** Reads a little-endian register of 1 to 8 bytes, from @p offset bytes into a reply in hex. */
bool packet_read_register(const struct packet *packet, size_t offset, size_t size, uint64_t *out);
