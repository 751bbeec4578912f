#include "protocol/elf/kallsyms.h"

#include <ctype.h>

#include "protocol/base/file.h"

/*
 * kallsyms gives no sizes, so a function ends at the next symbol of its module. Where there is
 * none within reason, it gets about a page, lest it claim the code of a module loaded later.
 */
#define MAX_FUNCTION_SIZE MIB
#define LAST_FUNCTION_SIZE (4 * KIB)

/** "ADDRESS TYPE NAME", and then "\t[MODULE]" if it is in one. */
struct line {
	uint64_t address;
	char type;
	struct bytes name;
	struct bytes module;
};

/** Takes from @p text what comes before the first @p separator, and that too. */
static struct bytes take_field(struct bytes *text, char separator)
{
	const uint8_t *end = text->size ? memchr(text->data, separator, text->size) : NULL;
	struct bytes field = bytes_make(text->data, end ? (size_t)(end - text->data) : text->size);
	*text = end ? bytes_make(end + 1, text->size - field.size - 1) : bytes_make(NULL, 0);
	return field;
}

static bool parse_line(struct bytes text, struct line *out)
{
	struct bytes address = take_field(&text, ' '), type = take_field(&text, ' ');
	*out = (struct line){ .name = take_field(&text, '\t') };
	if (address.size == 0 || address.size > 16 || type.size != 1 || out->name.size == 0)
		return false;
	for (size_t i = 0; i < address.size; i++) {
		int digit = tolower(address.data[i]);
		if (!isxdigit(digit))
			return false;
		out->address = out->address << 4 |
			       (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
	}
	out->type = (char)type.data[0];
	out->module = text;
	return true;
}

static bool starts_with(struct bytes name, const char *prefix)
{
	size_t size = strlen(prefix);
	return name.size >= size && memcmp(name.data, prefix, size) == 0;
}

static bool ends_with(struct bytes name, const char *suffix)
{
	size_t size = strlen(suffix);
	return name.size >= size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

/** Modules bring Arm's mapping symbols and the assembler's labels, which lie inside functions. */
static bool is_marker(const struct line *line)
{
	return starts_with(line->name, "$") || starts_with(line->name, ".L");
}

static bool is_function(const struct line *line)
{
	return (tolower(line->type) == 't' || tolower(line->type) == 'w') &&
	       !bytes_equal(line->name, bytes_from_string("_etext")) &&
	       !bytes_equal(line->name, bytes_from_string("_einittext"));
}

static enum symbol_rank rank_of(const struct line *line)
{
	// The linker script's bounds, such as __sched_text_start, and x86's 32-bit system calls.
	if (ends_with(line->name, "text_start") || ends_with(line->name, "text_end") ||
	    starts_with(line->name, "__ia32_"))
		return SYMBOL_LABEL;
	if (line->type == 't')
		return SYMBOL_LOCAL;
	return line->type == 'T' ? SYMBOL_GLOBAL : SYMBOL_WEAK;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

/** @p next is the first line at a higher address, or NULL. */
static uint64_t function_size(const struct line *line, const struct line *next)
{
	uint64_t gap = next ? next->address - line->address : UINT64_MAX;
	if (next && gap <= MAX_FUNCTION_SIZE && bytes_equal(line->module, next->module))
		return gap;
	return MIN(gap, LAST_FUNCTION_SIZE);
}

static struct error *add_functions(const struct line *lines, size_t count,
				   struct symbol_table *table)
{
	for (size_t i = 0, next = 0; i < count; i++) {
		const struct line *line = &lines[i];
		while (next < count && lines[next].address <= line->address)
			next++;
		if (!is_function(line))
			continue;
		struct symbol symbol = {
			.address = line->address,
			.size = function_size(line, next < count ? &lines[next] : NULL),
			.rank = rank_of(line),
		};
		TRY(symbol_table_add(table, symbol, line->name));
	}
	return NULL;
}

struct error *kallsyms_parse(struct bytes text, struct symbol_table *table)
{
	AUTO(vector_deinit) VECTOR(struct line) lines = { 0 };
	bool hidden = false;
	while (text.size) {
		struct line line;
		if (!parse_line(take_field(&text, '\n'), &line) || is_marker(&line))
			continue;
		if (line.address == 0)
			hidden = true;
		else if (!vector_append(&lines, line))
			return error_no_memory();
	}
	if (lines.count == 0 && hidden)
		return error_create(ERROR_NOT_FOUND,
				    "the kernel hides its addresses; run gatord as root, "
				    "with kernel.kptr_restrict below 2");
	if (lines.count == 0)
		return error_create(ERROR_MALFORMED, "it is not a list of kernel symbols");

	vector_sort(&lines, compare_lines);
	struct error *error = add_functions(lines.items, lines.count, table);
	if (error)
		symbol_table_deinit(table);
	else
		symbol_table_finish(table);
	return error;
}

struct error *kallsyms_read(int fd, struct symbol_table *table)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	int errnum = file_read_fd(fd, KALLSYMS_MAX_SIZE, &text);
	if (errnum)
		return error_from_errno(errnum, "cannot read the kernel's symbols");
	return kallsyms_parse(buffer_bytes(&text), table);
}
