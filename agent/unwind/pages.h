/*
 * Small reads of strangers' files, through one cache of a fixed size. A mapping would be faster,
 * but its owner could truncate the file under us.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/base/error.h"

struct pages;

struct error *pages_create(struct pages **out);
void pages_destroy(struct pages *pages);

struct paged_file {
	struct pages *pages;
	int fd; // borrowed
	uint64_t size;
	uint64_t id;
	int64_t credit; // reading costs about its bytes, and fails once this is below 0
};

/** Without credit. */
struct paged_file paged_file_make(struct pages *pages, int fd, uint64_t size);

/** A table or a segment. All zeros is an absent one. */
struct region {
	struct paged_file *file;
	uint64_t file_offset;
	uint64_t size;
	uint64_t elf_vaddr;
};

/** False unless all of it lies in the region and in the file. */
bool region_read(const struct region *region, uint64_t offset, void *out, size_t size) MUST_USE;
