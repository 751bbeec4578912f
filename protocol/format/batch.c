#include "protocol/format/batch.h"

/* A column shorter than this does not repay an entropy code of its own. */
enum {
	OWN_CODE_MIN_SIZE = 160
};

struct breaks {
	size_t offsets[BLOCK_TYPE_END * SCHEMA_MAX_COLUMNS];
	size_t count;
};

void batch_deinit(struct batch *batch)
{
	for (size_t type = 0; type < BLOCK_TYPE_END; type++) {
		for (size_t i = 0; i < SCHEMA_MAX_COLUMNS; i++)
			buffer_deinit(&batch->blocks[type].columns[i].data);
	}
	buffer_deinit(&batch->payload);
}

void batch_add(struct batch *batch, enum block_type type, const void *record)
{
	struct batch_block *block = &batch->blocks[type];
	struct batch_column *column = block->columns;
	size_t added = 0;
	for (const struct column_schema *schema = schema_find(type); schema->unit;
	     schema++, column++) {
		const void *field = (const char *)record + schema->offset;
		size_t before = column->data.size;
		if (schema->coding == COLUMN_BYTES) {
			const struct bytes *bytes = field;
			column->used |= bytes->size != 0;
			buffer_put_sized(&column->data, *bytes);
		} else {
			uint64_t value = *(const uint64_t *)field;
			if (schema->unit == SCHEMA_MICROSECONDS) // A constant divides much faster.
				value /= SCHEMA_MICROSECONDS;
			uint64_t difference = value - column->previous;
			column->previous = value;
			column->used |= value != 0;
			buffer_put_varint(&column->data, schema->coding == COLUMN_DELTA
								 ? zigzag_encode(difference)
								 : value);
		}
		added += column->data.size - before;
	}
	batch->size += added;
	block->rows++;
}

static size_t varint_size(uint64_t value)
{
	size_t size = 1;
	while (value >>= 7)
		size++;
	return size;
}

/** A column of nothing but zeros is stored empty, unless it is the first. */
static struct bytes column_bytes(const struct batch_block *block, size_t index)
{
	const struct batch_column *column = &block->columns[index];
	return column->used || index == 0 ? buffer_bytes(&column->data) : bytes_make(NULL, 0);
}

static void put_block(struct buffer *out, enum block_type type, struct batch_block *block,
		      struct breaks *breaks)
{
	const struct column_schema *schema = schema_find(type);
	size_t size = varint_size(block->rows);
	for (size_t i = 0; schema[i].unit; i++) {
		size_t length = column_bytes(block, i).size;
		size += 1 + varint_size(schema[i].unit) + varint_size(length) + length;
	}
	buffer_put_varint(out, (uint64_t)type << 1);
	buffer_put_varint(out, size);
	buffer_put_varint(out, block->rows);

	for (size_t i = 0; schema[i].unit; i++) {
		struct bytes bytes = column_bytes(block, i);
		size_t last_break = breaks->count ? breaks->offsets[breaks->count - 1] : 0;
		if (bytes.size >= OWN_CODE_MIN_SIZE && out->size - last_break >= OWN_CODE_MIN_SIZE)
			breaks->offsets[breaks->count++] = out->size;
		buffer_put_varint(out, schema[i].coding);
		buffer_put_varint(out, schema[i].unit);
		buffer_put_sized(out, bytes);

		struct batch_column *column = &block->columns[i];
		out->failed |= column->data.failed;
		column->data.size = 0;
		column->previous = 0;
		column->used = false;
	}
	block->rows = 0;
}

struct error *batch_pack(struct batch *batch, struct frame_codec *codec, enum frame_type type,
			 uint64_t sequence, struct buffer *out)
{
	struct breaks breaks;
	breaks.count = 0;
	batch->payload.size = 0;
	batch->size = 0;
	for (enum block_type block = BLOCK_STREAMS; block < BLOCK_TYPE_END; block++) {
		if (batch->blocks[block].rows)
			put_block(&batch->payload, block, &batch->blocks[block], &breaks);
	}
	TRY(buffer_check(&batch->payload));
	struct frame frame = { .type = (uint16_t)type,
			       .sequence = sequence,
			       .payload = buffer_bytes(&batch->payload) };
	return frame_pack(codec, out, &frame, breaks.offsets, breaks.count);
}
