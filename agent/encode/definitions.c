#include "agent/encode/definitions.h"

void definitions_deinit(struct definitions *definitions)
{
	vector_deinit(&definitions->all);
	arena_deinit(&definitions->text);
}

bool definitions_add(struct definitions *definitions, enum block_type type, const void *record)
{
	struct definition copy = { .type = type };
	for (const struct column_schema *column = schema_find(type); column->unit; column++) {
		const void *from = (const char *)record + column->offset;
		void *to = (char *)&copy.record + column->offset;
		if (column->coding != COLUMN_BYTES) {
			*(uint64_t *)to = *(const uint64_t *)from;
			continue;
		}
		const struct bytes *bytes = from;
		const char *kept = arena_copy(&definitions->text, *bytes);
		if (!kept)
			return false;
		*(struct bytes *)to = bytes_make(kept, bytes->size);
	}
	return vector_append(&definitions->all, copy);
}

void definitions_write(const struct definitions *definitions, struct batch *batch)
{
	vector_for_each(definition, &definitions->all)
		batch_add(batch, definition->type, &definition->record);
}
