/* A host that has proved the key and asked for a capture, or for the list of counters. */
#pragma once

#include "protocol/link/link.h"
#include "protocol/link/tcp.h"

struct request {
	struct link *link;
	struct tcp_address_text address;
	struct properties hello;
	struct properties start; // or what SURVEY held
	bool is_survey;
};

/** Leaves it all zeros. */
void request_deinit(struct request *request);

/** Sends ERROR as the link's last frame. The code is "busy", "refused" or "failed". */
void request_decline(struct request *request, const char *code, const char *message);
