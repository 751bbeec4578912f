#include <ctype.h>

#include "agent/system/tracefs.h"
#include "protocol/base/text.h"

#define MAX_FIELDS 1024

static struct error *malformed(const char *what)
{
	return error_create(ERROR_MALFORMED, "the tracepoint's format has %s", what);
}

static char *skip_blanks(char *text)
{
	return text + strspn(text, " \t");
}

static void trim_end(char *text)
{
	for (size_t size = strlen(text); size && isblank((unsigned char)text[size - 1]);)
		text[--size] = '\0';
}

/** Takes "KEY:NUMBER;" from the start of @p rest. */
static bool take_number(char **rest, const char *key, uint32_t *out)
{
	char *item = *rest ? skip_blanks(strsep(rest, ";")) : NULL;
	uint64_t value;
	if (!item || !text_starts_with(item, key) ||
	    !text_parse_u64(item + strlen(key), UINT32_MAX, &value))
		return false;
	*out = (uint32_t)value;
	return true;
}

/** "char comm[16]" is the field "comm" of type "char[16]". */
static struct error *split_declaration(char *declaration, struct arena *text,
				       struct tracepoint_field *field)
{
	field->type = declaration;
	trim_end(declaration);
	char *end = declaration + strlen(declaration);
	for (size_t depth = 0; depth || (end > declaration && end[-1] == ']'); end--) {
		if (end == declaration)
			return malformed("a stray bracket");
		depth += end[-1] == ']';
		depth -= end[-1] == '[';
	}
	char *name = end;
	while (name > declaration && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
		name--;
	if (name == end)
		return malformed("a field without a name");
	field->name = arena_copy(text, bytes_make(name, (size_t)(end - name)));
	while (name > declaration && name[-1] == ' ')
		name--;
	memmove(name, end, strlen(end) + 1);
	return field->name ? NULL : error_no_memory();
}

static bool is_number(const struct tracepoint_field *field)
{
	return (field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8) &&
	       !strpbrk(field->type, "[*") && !text_starts_with(field->type, "__data_loc") &&
	       !text_starts_with(field->type, "__rel_loc");
}

static struct error *add_field(char *rest, struct tracepoint *out)
{
	struct tracepoint_field field = { 0 };
	uint32_t is_signed;
	TRY(split_declaration(skip_blanks(strsep(&rest, ";")), &out->text, &field));
	if (!take_number(&rest, "offset:", &field.offset) ||
	    !take_number(&rest, "size:", &field.size) || !take_number(&rest, "signed:", &is_signed))
		return malformed("a field without its offset, size or sign");
	if (out->fields.count == MAX_FIELDS)
		return malformed("too many fields");
	field.is_signed = is_signed;
	field.is_number = is_number(&field);
	return vector_append(&out->fields, field) ? NULL : error_no_memory();
}

struct error *tracepoint_parse(const char *format, struct tracepoint *out)
{
	out->format = arena_copy(&out->text, bytes_from_string(format));
	char *rest = arena_copy(&out->text, bytes_from_string(format));
	if (!out->format || !rest)
		return error_no_memory();
	bool has_id = false;
	// The text of `print fmt` may hold line breaks, and after them anything.
	while (rest && !text_starts_with(rest, "print fmt:")) {
		char *line = skip_blanks(strsep(&rest, "\n"));
		if (text_starts_with(line, "ID:"))
			has_id = text_parse_u64(skip_blanks(line + strlen("ID:")), UINT32_MAX,
						&out->id);
		else if (text_starts_with(line, "field:"))
			TRY(add_field(line + strlen("field:"), out));
	}
	return has_id ? NULL : malformed("no ID");
}

void tracepoint_deinit(struct tracepoint *tracepoint)
{
	vector_deinit(&tracepoint->fields);
	arena_deinit(&tracepoint->text);
	*tracepoint = (struct tracepoint){ 0 };
}

const struct tracepoint_field *tracepoint_field(const struct tracepoint *tracepoint,
						const char *name)
{
	vector_for_each(field, &tracepoint->fields) {
		if (!strcmp(field->name, name))
			return field;
	}
	return NULL;
}
