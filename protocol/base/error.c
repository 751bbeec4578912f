#include "protocol/base/error.h"

#include <stdarg.h>
#include <stdio.h>

static struct error no_memory = { .code = ERROR_NO_MEMORY, .message = "out of memory" };

struct error *error_no_memory(void)
{
	return &no_memory;
}

/** An error like @p kind, whose message is the formatted text between two fixed ones. */
__attribute__((format(printf, 4, 0))) static struct error *
error_compose(struct error kind, const char *const before[2], const char *const after[2],
	      const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		return &no_memory;
	const char *parts[] = { before[0], before[1], text, after[0], after[1] };
	size_t size = 1;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		size += strlen(parts[i]);

	struct error *error = malloc(sizeof(*error) + size);
	if (error) {
		char *end = (char *)(error + 1);
		*error = kind;
		error->message = end;
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
			end = stpcpy(end, parts[i]);
	}
	free(text);
	return error ? error : &no_memory;
}

static const char *const nothing[2] = { "", "" };

struct error *error_create(enum error_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *error =
		error_compose((struct error){ .code = code }, nothing, nothing, format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_from_errno(int errnum, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *const cause[2] = { ": ", strerror(errnum) };
	struct error *error =
		error_compose((struct error){ .code = ERROR_SYSTEM, .errnum = errnum }, nothing,
			      cause, format, arguments);
	va_end(arguments);
	return error;
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *const after[2] = { ": ", cause->message };
	struct error *error = error_compose(*cause, nothing, after, format, arguments);
	va_end(arguments);
	error_destroy(cause);
	return error;
}

struct error *error_advise(struct error *cause, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *const before[2] = { cause->message, "; " };
	struct error *error = error_compose(*cause, before, nothing, format, arguments);
	va_end(arguments);
	error_destroy(cause);
	return error;
}

void error_destroy(struct error *error)
{
	if (error != &no_memory)
		free(error);
}

void error_keep_first(struct error **first, struct error *error)
{
	if (*first)
		error_destroy(error);
	else
		*first = error;
}
