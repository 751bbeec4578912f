/*
 * Part of streamline_annotate.c: the ELF files of coprocessors. Each is kept open for later
 * captures. The program may close the descriptor and reuse its number, so every use checks it.
 */
#ifndef GHARIAL_FIRMWARE_H
#define GHARIAL_FIRMWARE_H

#include <sys/stat.h>

#include "gharial_store.h"

/** How many of a core's images are remembered: those with the latest times. */
#define FIRMWARE_PER_CORE 4u

#define FIRMWARE_PATH_SIZE 4096u
#define FIRMWARE_OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/** What the store has of an image. Its path follows. */
struct firmware {
	struct gharial_aux_image image;
	uint64_t device, inode, size, modified_ns;
	int64_t fd; // -1 if the core runs nothing that is known
};

static inline uint64_t firmware_modified_ns(const struct stat *status)
{
	return clock_nanoseconds((uint64_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

/** Gives 0 or an errno value. */
static inline int firmware_open(struct firmware *firmware, const char *path)
{
	int fd = descriptor_move_up(open(path, FIRMWARE_OPEN_FLAGS));
	if (fd < 0)
		return errno;
	struct stat status;
	int errnum = fstat(fd, &status) != 0   ? errno
		     : S_ISDIR(status.st_mode) ? EISDIR
		     : S_ISREG(status.st_mode) ? 0
					       : EINVAL;
	if (errnum) {
		close(fd);
		return errnum;
	}
	firmware->device = status.st_dev;
	firmware->inode = status.st_ino;
	firmware->size = (uint64_t)status.st_size;
	firmware->modified_ns = firmware_modified_ns(&status);
	firmware->fd = fd;
	return 0;
}

static inline bool firmware_is_at(const struct firmware *firmware, int fd, struct stat *status)
{
	return fd >= 0 && fstat(fd, status) == 0 && status->st_dev == firmware->device &&
	       status->st_ino == firmware->inode;
}

static inline void firmware_close(const struct firmware *firmware)
{
	struct stat status;
	if (firmware_is_at(firmware, (int)firmware->fd, &status))
		close((int)firmware->fd);
}

/** A descriptor of the caller's own; or -1 if the file is gone, or has been written to since. */
static inline int firmware_reopen(const struct firmware *firmware, const char *path)
{
	struct stat status;
	if (firmware->fd < 0)
		return -1;
	int fd = firmware_is_at(firmware, (int)firmware->fd, &status)
			 ? fcntl((int)firmware->fd, F_DUPFD_CLOEXEC, 0)
			 : open(path, FIRMWARE_OPEN_FLAGS);
	if (firmware_is_at(firmware, fd, &status) && (uint64_t)status.st_size == firmware->size &&
	    firmware_modified_ns(&status) == firmware->modified_ns)
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

/** False if the slot holds no image. */
static inline bool firmware_load(const struct store *store, const struct store_slot *slot,
				 struct firmware *firmware)
{
	struct store_view view;
	memset(firmware, 0, sizeof(*firmware));
	return slot && store_view(store, slot, &view) &&
	       slot->key.kind == GHARIAL_RECORD_AUX_IMAGE &&
	       store_copy_out(&view, firmware, sizeof(*firmware));
}

/** Finds the key to keep an image under. True if that displaces another, which it then gives. */
static inline bool firmware_find_place(const struct store *store,
				       const struct gharial_aux_image *image, struct store_key *key,
				       struct firmware *displaced)
{
	for (uint32_t i = 0; i < FIRMWARE_PER_CORE; i++) {
		struct store_key place = { GHARIAL_RECORD_AUX_IMAGE, { image->core, i, 0 } };
		struct firmware other;
		bool taken = firmware_load(store, store_slot_for(store, &place), &other);
		bool decides = !taken || other.image.since == image->since;
		if (decides || i == 0 || other.image.since < displaced->image.since) {
			*key = place;
			*displaced = other;
		}
		if (decides)
			return taken;
	}
	return true;
}

/** The store takes over the descriptor, or else it is closed. */
static inline void firmware_remember(const struct store *store, const struct firmware *firmware,
				     const char *path)
{
	struct store_key key;
	struct firmware displaced = *firmware;
	bool displaces = firmware_find_place(store, &firmware->image, &key, &displaced);
	struct entry entry = entry_of(GHARIAL_RECORD_AUX_IMAGE, firmware, sizeof(*firmware), path,
				      text_size_in(path));
	if (!store_put(store, &key, &entry))
		firmware_close(firmware);
	else if (displaces && displaced.fd != firmware->fd)
		firmware_close(&displaced);
}

static inline void firmware_close_all(const struct store *store)
{
	struct firmware firmware;
	for (uint32_t i = store_slot_count(store); i-- > 0;) {
		if (firmware_load(store, &store->slots[i], &firmware))
			firmware_close(&firmware);
	}
}

#endif
