/* Finds the program counter in a server's target.xml, and in the files that this includes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct register_place {
	uint32_t number; // for the packet p
	size_t offset;	 // in the reply to the packet g, in bytes
	size_t size;
};

struct register_wish {
	const char *name; // NULL for the usual names of a program counter
	bool has_number;  // which then counts instead
	uint32_t number;
};

/** Gives a file's text on the heap, or NULL. */
typedef char *description_fetcher(void *context, const char *name);

/** False if a file cannot be had or makes no sense, or no register of up to 64 bits matches. */
bool description_find(description_fetcher *fetch, void *context, struct register_wish wish,
		      struct register_place *out);
