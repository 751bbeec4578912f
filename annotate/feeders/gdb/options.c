#include "annotate/feeders/gdb/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RATE 100000
#define MAX_TIMEOUT_S 3600
#define MAX_NAME_SIZE 63

static const char help[] =
	"usage: " PROGRAM " [OPTION]... [ADDRESS]\n"
	"\n"
	"Brings a core that Linux does not run on into Gharial's captures. It reads the\n"
	"core's program counter from a GDB server, such as OpenOCD or QEMU. Run it on the\n"
	"board that runs gatord, and end it with Ctrl-C.\n"
	"\n"
	"It halts the core for each sample, so the firmware's timing changes. Do not use it\n"
	"on a core that must meet deadlines to be safe. While nothing is capturing, the core\n"
	"is left alone, but for one halt at the start.\n"
	"\n"
	"ADDRESS is IP:PORT, a port of loopback, or the path of a Unix socket with a slash\n"
	"in it. The default is 127.0.0.1:3333, which is OpenOCD's.\n"
	"\n"
	"  --name NAME        what reports call the core (default: coprocessor)\n"
	"  --image FILE       the ELF file of its firmware, for functions and lines\n"
	"  --rate N           samples a second, from 1 to 100000 (default: 100)\n"
	"  --bias BYTES       how far above its file's addresses the firmware runs,\n"
	"                     such as 0x8000 or -0x8000 (default: 0)\n"
	"  --pc-register REG  the program counter's name, or its number in decimal\n"
	"                     (default: as the server describes it)\n"
	"  --timeout SECONDS  how long the server may take to answer (default: 5)\n"
	"  --help, --version\n"
	"\n"
	"Example:\n"
	"  " PROGRAM " --name m4 --image m4.elf 127.0.0.1:3333 &\n"
	"  gatord -o m4.gcap --max-duration 10\n"
	"  gharial report m4.gcap --process m4\n";

static const struct option flags[] = {
	{ "name", required_argument, NULL, 'n' },
	{ "image", required_argument, NULL, 'i' },
	{ "rate", required_argument, NULL, 'r' },
	{ "bias", required_argument, NULL, 'b' },
	{ "pc-register", required_argument, NULL, 'p' },
	{ "timeout", required_argument, NULL, 't' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

static _Noreturn void refuse(const char *what, const char *text)
{
	fprintf(stderr, PROGRAM ": %s '%s'; see --help\n", what, text);
	exit(2);
}

/** Decimal, or hexadecimal after 0x. */
static bool parse_number(const char *text, uint64_t *out)
{
	char *end;
	errno = 0;
	*out = strtoull(text, &end, text[0] == '0' && tolower((uint8_t)text[1]) == 'x' ? 16 : 10);
	return isdigit((uint8_t)*text) && !*end && !errno;
}

static uint64_t take_number(uint64_t min, uint64_t max, const char *complaint)
{
	uint64_t value;
	if (!parse_number(optarg, &value) || value < min || value > max)
		refuse(complaint, optarg);
	return value;
}

static uint64_t take_bias(void)
{
	uint64_t value;
	bool is_negative = *optarg == '-';
	if (!parse_number(optarg + is_negative, &value))
		refuse("--bias takes a number of bytes, not", optarg);
	return is_negative ? 0 - value : value;
}

static struct register_wish take_register(void)
{
	if (isalpha((uint8_t)*optarg))
		return (struct register_wish){ .name = optarg };
	uint64_t number = take_number(0, UINT16_MAX, "--pc-register takes a name or a number, not");
	return (struct register_wish){ .has_number = true, .number = (uint32_t)number };
}

static void take_flag(struct feeder_options *options, int flag, const char *word)
{
	switch (flag) {
	case 'n':
		if (!*optarg || strlen(optarg) > MAX_NAME_SIZE)
			refuse("--name takes 1 to 63 bytes, not", optarg);
		options->name = optarg;
		break;
	case 'i':
		options->image = optarg;
		break;
	case 'r':
		options->rate = take_number(1, MAX_RATE, "--rate takes 1 to 100000, not");
		break;
	case 'b':
		options->bias = take_bias();
		break;
	case 'p':
		options->pc = take_register();
		break;
	case 't':
		options->timeout_s =
			take_number(1, MAX_TIMEOUT_S, "--timeout takes 1 to 3600, not");
		break;
	case 'h':
		exit(fputs(help, stdout) < 0);
	case 'V':
		exit(puts(PROGRAM " " GHARIAL_VERSION) < 0);
	case ':':
		refuse("a value must follow", word);
	default:
		refuse("there is no option", optopt ? (char[]){ '-', (char)optopt, '\0' } : word);
	}
}

struct feeder_options feeder_options_parse(int argc, char **argv)
{
	struct feeder_options options = {
		.address = "127.0.0.1:3333", .name = "coprocessor", .rate = 100, .timeout_s = 5
	};
	for (int flag; (flag = getopt_long(argc, argv, ":h", flags, NULL)) != -1;)
		take_flag(&options, flag, argv[optind - 1]);
	if (optind < argc)
		options.address = argv[optind++];
	if (optind < argc)
		refuse("it takes one address, and not also", argv[optind]);
	return options;
}
