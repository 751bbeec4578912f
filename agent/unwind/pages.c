#include "agent/unwind/pages.h"

#include "protocol/base/file.h"
#include "protocol/base/hash.h"

enum {
	BLOCK_SIZE = 4096,
	BLOCK_COUNT = 64,
	COST_OF_A_READ = 16,
	COST_OF_A_MISS = 512,
};

struct block {
	uint64_t file_id; // 0 in a free one
	uint64_t file_offset;
	uint8_t data[BLOCK_SIZE];
};

struct pages {
	uint64_t last_file_id;
	struct block blocks[BLOCK_COUNT];
};

struct error *pages_create(struct pages **out)
{
	*out = calloc(1, sizeof(**out));
	return *out ? NULL : error_no_memory();
}

void pages_destroy(struct pages *pages)
{
	free(pages);
}

struct paged_file paged_file_make(struct pages *pages, int fd, uint64_t size)
{
	return (struct paged_file){ pages, fd, size, ++pages->last_file_id, 0 };
}

static const struct block *load_block(struct paged_file *file, uint64_t file_offset)
{
	size_t slot = (size_t)(hash_u64(file->id) + file_offset / BLOCK_SIZE) % BLOCK_COUNT;
	struct block *block = &file->pages->blocks[slot];
	if (block->file_id == file->id && block->file_offset == file_offset)
		return block;
	file->credit -= COST_OF_A_MISS;
	size_t size = (size_t)MIN(file->size - file_offset, BLOCK_SIZE);
	block->file_id = file_read_at(file->fd, block->data, size, file_offset) ? file->id : 0;
	block->file_offset = file_offset;
	return block->file_id ? block : NULL;
}

static bool lies_within(uint64_t offset, uint64_t size, uint64_t limit)
{
	return offset <= limit && size <= limit - offset;
}

bool region_read(const struct region *region, uint64_t offset, void *out, size_t size)
{
	struct paged_file *file = region->file;
	if (!file || file->credit < 0 || !lies_within(offset, size, region->size) ||
	    !lies_within(region->file_offset, offset + size, file->size))
		return false;
	file->credit -= COST_OF_A_READ + (int64_t)size;
	for (size_t done = 0; done < size;) {
		uint64_t position = region->file_offset + offset + done;
		size_t within = (size_t)(position % BLOCK_SIZE);
		const struct block *block = load_block(file, position - within);
		if (!block)
			return false;
		size_t part = MIN(size - done, BLOCK_SIZE - within);
		memcpy((uint8_t *)out + done, block->data + within, part);
		done += part;
	}
	return true;
}
