/*
 * Gets rid of descriptors that strangers have sent. close() can take as long as they like: it waits
 * for a FUSE server, for a socket that lingers, or for gigabytes to be freed. So whatever is not
 * plainly harmless is closed by a thread, of which each user has their own.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/** Takes @p fd, which may be -1. */
void closer_close(int fd, uid_t sender);

/** Takes a Unix connection, in whose unread messages there may be any descriptors. */
void closer_hang_up(int connection, uid_t sender);

/** Whether so many of a user's descriptors wait that no more should be received. */
bool closer_is_clogged(uid_t sender);
