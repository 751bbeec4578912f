#include "agent/notes/coprocessors_firmware.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <sys/syscall.h>

#include "protocol/base/file.h"
#include "protocol/elf/elf_file.h"

#define MAX_USER_FILES 64
#define MAX_LOADS 1024
/* A copy outlives a file that is written over, but it takes the board's memory. */
#define MAX_COPY_SIZE (16 * MIB)
#define MAX_USER_COPIES_SIZE (32 * MIB)
#define MAX_ALL_COPIES_SIZE (96 * MIB)

void firmware_shelf_deinit(struct firmware_shelf *shelf)
{
	map_for_each(entry, &shelf->files) {
		struct firmware *firmware = map_entry_pointer(entry);
		address_space_deinit(&firmware->memory);
		free(firmware);
	}
	map_deinit(&shelf->files);
}

/** Anyone can get the other kinds of descriptor for files that only gatord may read. */
static const char *check_parcel(int fd, struct stat *status)
{
	if (fd < 0)
		return "it was written over after the feeder opened it, or lost on its way";
	int flags = fcntl(fd, F_GETFL), mode = flags & O_ACCMODE;
	if (flags < 0 || (flags & O_PATH) || (mode != O_RDONLY && mode != O_RDWR))
		return "the feeder did not have it open for reading";
	return fstat(fd, status) == 0 && S_ISREG(status->st_mode) ? NULL : "it is no regular file";
}

/** -1 if the file is to be used as it is. */
static int copy_file(struct firmware_shelf *shelf, int fd, uint64_t size)
{
	if (size > MAX_COPY_SIZE || shelf->copied_size + size > MAX_USER_COPIES_SIZE ||
	    *shelf->all_copied_size + size > MAX_ALL_COPIES_SIZE)
		return -1;
	shelf->copied_size += (size_t)size;
	*shelf->all_copied_size += (size_t)size;
	AUTO_CLOSE int copy = (int)syscall(SYS_memfd_create, "firmware", MFD_CLOEXEC);
	uint8_t chunk[16 * KIB];
	for (uint64_t offset = 0; copy >= 0 && offset < size; offset += sizeof(chunk)) {
		size_t length = (size_t)MIN(size - offset, sizeof(chunk));
		if (!file_read_at(fd, chunk, length, offset) ||
		    file_write_all(copy, bytes_make(chunk, length)) != 0)
			return -1;
	}
	return fd_take(&copy);
}

/** Code that is copied to RAM runs at its virtual address, so load addresses play no part. */
static bool map_segments(struct firmware *firmware, const struct elf_file *file,
			 struct image *image, bool executable)
{
	vector_for_each(segment, &file->segments) {
		struct mapping mapping = { segment->elf_vaddr,
					   segment->elf_vaddr + segment->file_size,
					   segment->file_offset, image };
		if (segment->type == PT_LOAD && !!(segment->flags & PF_X) == executable &&
		    !address_space_map(&firmware->memory, mapping))
			return false;
	}
	return true;
}

static bool read_firmware(struct firmware_shelf *shelf, int fd, const char *path,
			  struct firmware *firmware)
{
	AUTO(elf_file_deinit) struct elf_file file = { 0 };
	AUTO_DESTROY(error) struct error *error = elf_file_init(&file, fd);
	if (error) {
		firmware->problem = "it is no well-formed little-endian ELF file";
		return error->code != ERROR_NO_MEMORY;
	}
	firmware->is_32_bit = file.word_size == 4;
	firmware->has_thumb_bit = file.machine == EM_ARM;

	int kept = copy_file(shelf, fd, file.size);
	struct image *image = images_adopt(
		shelf->images, kept >= 0 ? kept : fcntl(fd, F_DUPFD_CLOEXEC, 0), path, shelf->uid);
	// Where segments overlap, code wins.
	bool is_mapped = image && map_segments(firmware, &file, image, false) &&
			 map_segments(firmware, &file, image, true);
	image_release(image);
	if (!firmware->memory.mappings.count)
		firmware->problem = "it has nothing to load, like a file that is not linked";
	return is_mapped;
}

static uint64_t file_key(const struct stat *status)
{
	const uint64_t words[] = { status->st_dev, status->st_ino, (uint64_t)status->st_size,
				   (uint64_t)status->st_ctim.tv_sec,
				   (uint64_t)status->st_ctim.tv_nsec };
	return hash_words(hash_seed, words, ARRAY_SIZE(words));
}

/** Files of no use are kept too, so that each is read once. @p out is NULL if there is no room. */
static bool shelve(struct firmware_shelf *shelf, int fd, const struct stat *status,
		   const char *path, struct firmware **out)
{
	*out = map_get_pointer(&shelf->files, file_key(status));
	if (*out || shelf->files.count == MAX_USER_FILES)
		return true;
	AUTO_FREE struct firmware *firmware = calloc(1, sizeof(*firmware));
	if (!firmware || !map_put_pointer(&shelf->files, file_key(status), firmware))
		return false;
	*out = TAKE(firmware);
	return read_firmware(shelf, fd, path, *out);
}

static struct load *load_at(const load_history *history, uint64_t time_ns)
{
	size_t low = 0, high = history->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (history->items[middle].since_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &history->items[low - 1] : NULL;
}

/** A full history forgets its earliest load. */
static bool enter_load(load_history *history, struct load load)
{
	struct load *before = load_at(history, load.since_ns);
	size_t index = before ? (size_t)(before - history->items) + 1 : 0;
	if (before && before->since_ns == load.since_ns) {
		*before = load;
		return true;
	}
	if (!vector_append(history, load))
		return false;
	struct load *items = history->items;
	memmove(items + index + 1, items + index, (history->count - 1 - index) * sizeof(load));
	items[index] = load;
	if (history->count > MAX_LOADS)
		memmove(items, items + 1, --history->count * sizeof(load));
	return true;
}

bool firmware_load(struct firmware_shelf *shelf, load_history *history, struct load load, int fd,
		   const char *path, const char **problem)
{
	struct stat status;
	const struct load *known = load_at(history, load.since_ns);
	bool may_repeat = known && known->firmware && known->since_ns == load.since_ns &&
			  known->bias == load.bias;
	*problem = may_repeat && fd < 0 ? NULL : check_parcel(fd, &status);
	if (*problem)
		return firmware_unload(history, load.since_ns);
	// The file may have been written over since the first time, which was nearer the truth.
	if (fd < 0 ||
	    (may_repeat && known->device == status.st_dev && known->inode == status.st_ino))
		return true;

	load.device = status.st_dev;
	load.inode = status.st_ino;
	if (!shelve(shelf, fd, &status, path, &load.firmware))
		return false;
	*problem = load.firmware ? load.firmware->problem : "its user has sent too many files";
	return *problem ? firmware_unload(history, load.since_ns) : enter_load(history, load);
}

bool firmware_unload(load_history *history, uint64_t since_ns)
{
	return enter_load(history, (struct load){ .since_ns = since_ns });
}

const struct firmware *firmware_find(const load_history *history, uint64_t time_ns,
				     uint64_t *address)
{
	const struct load *load = load_at(history, time_ns);
	const struct firmware *firmware = load ? load->firmware : NULL;
	if (!firmware)
		return NULL;
	// A 32-bit feeder may give a negative bias in 32 bits.
	bool wraps = firmware->is_32_bit && *address <= UINT32_MAX;
	*address = (*address - load->bias) & (wraps ? UINT32_MAX : UINT64_MAX);
	if (firmware->has_thumb_bit)
		*address &= ~UINT64_C(1);
	return address_space_find(&firmware->memory, *address) ? firmware : NULL;
}
