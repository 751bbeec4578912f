/*
 * What a remote host may read of a tracepoint. Its fields can hold other users' data and the
 * kernel's addresses, so whatever is not known to be harmless is withheld.
 */
#pragma once

#include "agent/sources/trace/probe.h"

/** @p on_own_command says that only a command of the host's own choice is watched. */
enum access access_to(const char *tracepoint, bool on_own_command);

bool access_allows(enum access access, const struct tracepoint_field *field);

/**
 * Copies the fields of a record that may be read to their places in @p out, which has room for all
 * of @p raw, with zeros between them.
 */
struct bytes access_copy(const struct probe *probe, struct bytes raw, uint8_t *out);
