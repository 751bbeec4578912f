#include "protocol/format/block.h"

#include <inttypes.h>

#include "protocol/base/reader.h"
#include "protocol/format/schema.h"

struct column {
	struct reader data;
	uint64_t coding;
	uint64_t unit;
	uint64_t previous;
	void *field;
};

static struct error *block_malformed(uint64_t type)
{
	return error_create(ERROR_MALFORMED, "a block of type %" PRIu64 " is malformed", type);
}

static struct error *block_unsupported(uint64_t type)
{
	return error_create(
		ERROR_UNSUPPORTED,
		"a block of type %" PRIu64 " needs a newer version of Gharial; upgrade it", type);
}

static void column_read(struct column *column)
{
	if (column->coding == COLUMN_BYTES) {
		*(struct bytes *)column->field = reader_sized(&column->data);
		return;
	}
	uint64_t value = reader_varint(&column->data);
	if (column->coding == COLUMN_DELTA)
		value = column->previous += zigzag_decode(value);
	*(uint64_t *)column->field = value * column->unit;
}

static struct error *block_read(enum block_type type, struct reader body, block_visit_fn *visit,
				void *context)
{
	union record record;
	memset(&record, 0, sizeof(record));
	struct column columns[SCHEMA_MAX_COLUMNS];
	size_t count = 0;

	uint64_t rows = reader_varint(&body);
	for (const struct column_schema *schema = schema_find(type);
	     schema->unit && reader_remaining(&body); schema++) {
		struct column column = { .field = (char *)&record + schema->offset };
		column.coding = reader_varint(&body);
		column.unit = reader_varint(&body);
		column.data = reader_make(reader_sized(&body));
		if (!column.data.size)
			continue;
		if (column.coding > COLUMN_BYTES)
			return block_unsupported(type);
		if ((column.coding == COLUMN_BYTES) != (schema->coding == COLUMN_BYTES))
			return block_malformed(type);
		columns[count++] = column;
	}
	// Each row takes a byte at least, so a small block cannot keep a reader busy.
	if (reader_failed(&body) || (rows && !count))
		return block_malformed(type);

	for (; rows; rows--) {
		bool failed = false;
		for (size_t i = 0; i < count; i++) {
			column_read(&columns[i]);
			failed |= reader_failed(&columns[i].data);
		}
		if (failed)
			return block_malformed(type);
		TRY(visit(context, type, &record));
	}
	return NULL;
}

struct error *block_read_all(struct bytes payload, block_visit_fn *visit, void *context)
{
	for (struct reader reader = reader_make(payload); reader_remaining(&reader);) {
		uint64_t tag = reader_varint(&reader), type = tag >> 1;
		struct bytes body = reader_sized(&reader);
		if (reader_failed(&reader))
			return block_malformed(type);
		if (schema_find(type))
			TRY(block_read((enum block_type)type, reader_make(body), visit, context));
		else if (tag & 1)
			return block_unsupported(type);
	}
	return NULL;
}
