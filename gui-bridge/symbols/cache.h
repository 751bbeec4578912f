/*
 * The images fetched from boards, kept under $XDG_CACHE_HOME/gharial. A file is stored under the
 * hash of its content and indexed by its identity, so nothing that a board says picks a path.
 */
#pragma once

#include "gui-bridge/symbols/path_list.h"
#include "protocol/format/records.h"

/** One file on its way into the cache. */
struct cache_entry;

/** Whether the cache has a file with this image's identity and, if it states one, its size. */
bool cache_has(const struct image_record *image);

/** Also removes what the entries of killed processes have left. */
struct error *cache_entry_create(const struct image_record *image, struct cache_entry **out);

/** Fails beyond the size that the image stated, or the limit on any image. */
struct error *cache_entry_write(struct cache_entry *entry, struct bytes bytes);

/** Checks that the file is whole and has the identity that was promised, and makes it visible. */
struct error *cache_entry_commit(struct cache_entry *entry);

/** Accepts NULL. Without a commit, nothing is left behind. */
void cache_entry_destroy(struct cache_entry *entry);

/**
 * Appends the paths of the files with this image's identity. There may be several, such as a
 * stripped and an unstripped one. Without a cache there are none.
 */
struct error *cache_find(const struct image_record *image, struct path_list *out);
