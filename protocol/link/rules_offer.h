/* A host's offer of unwind rules: the .debug_frame of an image, which the board's copy may lack. */
#pragma once

#include "protocol/elf/identity.h"
#include "protocol/link/link.h"

#define RULES_MAX_SIZE (16 * MIB)
/** On one link, where they are numbered from 0. */
#define RULES_MAX_OFFERS 4096

struct rules_offer {
	struct identity identity;
	uint64_t size;
	uint64_t crc;
};

struct rules_offer rules_offer_make(const struct identity *identity, struct bytes rules);

bool rules_offer_matches(const struct rules_offer *offer, struct bytes rules);

void rules_offer_send(struct link *link, const struct rules_offer *offer);

/** An identity that is not an ELF file's, as far as this version knows, becomes IDENTITY_NONE. */
struct error *rules_offer_read(struct link *link, const struct frame *frame,
			       struct rules_offer *out);
