#include "gui-bridge/query/visual_type.h"

#define MAGIC(literal)                                          \
	{                                                       \
		(const uint8_t *)(literal), sizeof(literal) - 1 \
	}

static const struct {
	struct bytes magic;
	struct visual_type type;
} signatures[] = {
	{ MAGIC("\x89PNG\r\n\x1a\n"), { "png", "png" } },
	{ MAGIC("GIF87a"), { "gif", "gif" } },
	{ MAGIC("GIF89a"), { "gif", "gif" } },
	{ MAGIC("\xff\xd8\xff"), { "jpeg", "jpg" } },
	{ MAGIC("BM"), { "bmp", "bmp" } },
	{ MAGIC("II*\0"), { "tiff", "tiff" } },
	{ MAGIC("MM\0*"), { "tiff", "tiff" } },
};

const struct visual_type *visual_type_of(const struct store_visual *visual)
{
	static const struct visual_type unknown = { "unknown", "bin" };
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++) {
		struct bytes magic = signatures[i].magic;
		if (visual->received >= magic.size && !memcmp(visual->head, magic.data, magic.size))
			return &signatures[i].type;
	}
	return &unknown;
}
