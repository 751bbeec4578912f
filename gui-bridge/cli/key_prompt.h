/* Reading a key from standard input. */
#pragma once

#include "protocol/link/key.h"

/** Takes the first line that is not empty. ERROR_MALFORMED means that it was no key. */
struct error *key_prompt_read(struct key *out);

/** The same at a terminal, after a prompt and without echo. */
struct error *key_prompt_ask(const char *board_name, struct key *out);
