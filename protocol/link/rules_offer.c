#include "protocol/link/rules_offer.h"

#include "protocol/base/text.h"
#include "protocol/format/crc32.h"

struct rules_offer rules_offer_make(const struct identity *identity, struct bytes rules)
{
	return (struct rules_offer){ *identity, rules.size, crc32_update(0, rules) };
}

bool rules_offer_matches(const struct rules_offer *offer, struct bytes rules)
{
	return rules.size == offer->size && crc32_update(0, rules) == offer->crc;
}

void rules_offer_send(struct link *link, const struct rules_offer *offer)
{
	char hex[2 * IDENTITY_MAX_SIZE + 1];
	text_to_hex(identity_bytes(&offer->identity), hex);
	AUTO(properties_deinit) struct properties fields = { 0 };
	properties_add_u64(&fields, "identity_kind", offer->identity.kind);
	properties_add(&fields, "identity", hex);
	properties_add_u64(&fields, "size", offer->size);
	properties_add_u64(&fields, "crc", offer->crc);
	link_send_properties(link, FRAME_RULES_OFFER, &fields);
}

static struct identity parse_identity(uint64_t kind, struct bytes hex)
{
	struct identity identity = { .kind = (enum identity_kind)kind, .size = hex.size / 2 };
	bool is_good = (kind == IDENTITY_BUILD_ID || kind == IDENTITY_CODE_HASH) && identity.size &&
		       identity.size <= IDENTITY_MAX_SIZE &&
		       text_from_hex(hex, identity.data, identity.size);
	return is_good ? identity : (struct identity){ 0 };
}

struct error *rules_offer_read(struct link *link, const struct frame *frame,
			       struct rules_offer *out)
{
	static const char *const keys[] = { "identity_kind", "identity", "size", "crc", NULL };
	AUTO(properties_deinit) struct properties fields = { 0 };
	TRY(link_read_properties(link, frame, keys, &fields));
	*out = (struct rules_offer){
		.identity =
			parse_identity(properties_get_u64(&fields, "identity_kind", 0),
				       bytes_from_string(properties_get(&fields, "identity", ""))),
		.size = properties_get_u64(&fields, "size", 0),
		.crc = properties_get_u64(&fields, "crc", 0),
	};
	return NULL;
}
