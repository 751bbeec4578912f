/* What every unit test includes: cmocka, and assertions about errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "protocol/base/error.h"

#define assert_ok(call)                                           \
	do {                                                      \
		struct error *err_ = (call);                      \
		if (err_)                                         \
			fail_msg("%s: %s", #call, err_->message); \
	} while (0)

/** The call fails, with a message that contains @p text. */
#define assert_fails(call, text)                                              \
	do {                                                                  \
		struct error *err_ = (call);                                  \
		if (!err_)                                                    \
			fail_msg("%s succeeded", #call);                      \
		else if (!strstr(err_->message, text))                        \
			fail_msg("\"%s\" lacks \"%s\"", err_->message, text); \
		error_destroy(err_);                                          \
	} while (0)
