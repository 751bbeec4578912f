#include "protocol/link/target.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>

#include "protocol/base/text.h"

struct target target_make(const char *host, uint16_t port)
{
	struct target target = { .port = port };
	snprintf(target.host, sizeof(target.host), "%s", host);
	// Case matters only in the interface that may follow an IPv6 address.
	for (char *letter = target.host; *letter && *letter != '%'; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (port == TARGET_DEFAULT_PORT)
		memcpy(target.name, target.host, sizeof(target.host));
	else if (strchr(host, ':'))
		snprintf(target.name, sizeof(target.name), "[%s]:%u", target.host, port);
	else
		snprintf(target.name, sizeof(target.name), "%s:%u", target.host, port);
	return target;
}

static bool is_name(const char *text)
{
	for (const char *letter = text; *letter; letter++) {
		if (!isalnum((unsigned char)*letter) && !strchr("-._", *letter))
			return false;
	}
	return text[0] && text[0] != '-';
}

static bool is_ipv6(const char *text)
{
	char address[TARGET_HOST_SIZE];
	size_t size = strcspn(text, "%");
	snprintf(address, sizeof(address), "%.*s", (int)size, text);
	struct in6_addr parsed;
	return inet_pton(AF_INET6, address, &parsed) == 1 &&
	       (!text[size] || is_name(text + size + 1));
}

struct error *target_parse(const char *text, struct target *out)
{
	bool bracketed = text[0] == '[';
	bool ipv6 = bracketed || strchr(text, ':') != strrchr(text, ':');
	const char *start = text + bracketed;
	size_t size = strcspn(start, bracketed ? "]" : ipv6 ? "" : ":");
	const char *rest = start + size + (start[size] == ']');

	char host[TARGET_HOST_SIZE];
	snprintf(host, sizeof(host), "%.*s", (int)size, start);
	if (size >= sizeof(host) || !(ipv6 ? is_ipv6(host) : is_name(host)) ||
	    (bracketed && !start[size]) || (*rest && *rest != ':') || strchr(rest, '/'))
		return error_create(
			ERROR_USAGE,
			"'%s' is not a board's address; write HOST, HOST:PORT or [IPV6]:PORT",
			text);

	uint64_t port = TARGET_DEFAULT_PORT;
	if (*rest && (!text_parse_u64(rest + 1, UINT16_MAX, &port) || !port))
		return error_create(ERROR_USAGE,
				    "the port in '%s' must be a number from 1 to 65535", text);
	*out = target_make(host, (uint16_t)port);
	return NULL;
}
