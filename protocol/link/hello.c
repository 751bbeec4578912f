#include "protocol/link/hello.h"

void hello_init(struct properties *hello, const char *role, const char *name)
{
	*hello = (struct properties){ 0 };
	properties_add(hello, "role", role);
	properties_add_u64(hello, "protocol", LINK_PROTOCOL_VERSION);
	properties_add(hello, "version", GHARIAL_VERSION);
	properties_add(hello, "name", name);
}

struct error *hello_read(struct link *link, const struct frame *frame, const char *role,
			 struct properties *out)
{
	static const char *const keys[] = { "role",  "protocol", "version",    "name",
					    "model", "machine",	 "capability", NULL };
	if (frame->type != FRAME_HELLO)
		return error_create(ERROR_MALFORMED, "the other end did not begin with HELLO");
	TRY(link_read_properties(link, frame, keys, out));
	if (strcmp(properties_get(out, "role", ""), role) != 0)
		return error_create(ERROR_MALFORMED, "the other end is not a %s", role);
	if (properties_get_u64(out, "protocol", 0) != LINK_PROTOCOL_VERSION)
		return error_create(ERROR_UNSUPPORTED,
				    "the %s's Gharial %.32s speaks protocol %.8s, and version %s "
				    "speaks %d; upgrade the older one",
				    role, properties_get(out, "version", "?"),
				    properties_get(out, "protocol", "?"), GHARIAL_VERSION,
				    LINK_PROTOCOL_VERSION);
	return NULL;
}
