#include "protocol/base/console.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

#include "protocol/base/text.h"

static const char *program_name = "gharial";

static void ignore_signal(int number)
{
	(void)number;
}

void console_init(const char *program)
{
	program_name = program;
	int fd;
	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	fd_close(&fd);
	// A handler, where SIG_IGN would be inherited by the programs that we start.
	struct sigaction action = { .sa_handler = ignore_signal, .sa_flags = SA_RESTART };
	sigaction(SIGPIPE, &action, NULL);
	sigaction(SIGXFSZ, &action, NULL);
}

void console_say(const char *format, ...)
{
	char text[4096];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	AUTO(buffer_deinit) struct buffer line = { 0 };
	text_put_printable(&line, bytes_from_string(text));
	const char *shown = buffer_string(&line);
	fprintf(stderr, "%s: %s\n", program_name, line.failed ? "out of memory" : shown);
}

enum exit_status console_finish(struct error *error)
{
	if (!error)
		return EXIT_STATUS_OK;
	enum exit_status status =
		error->code == ERROR_USAGE ? EXIT_STATUS_USAGE : EXIT_STATUS_FAILED;
	console_say("%s", error->message);
	error_destroy(error);
	return status;
}
