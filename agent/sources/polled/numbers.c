#include "agent/sources/polled/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "protocol/base/text.h"

#define DIGITS "0123456789"

static bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

bool number_parse(const char *text, struct number *out)
{
	text += strspn(text, " \t\r\n");
	const char *digits = text + (*text == '-' || *text == '+');
	size_t count = strspn(digits, DIGITS);
	if (!count)
		return false;
	*out = (struct number){ .has_point = digits[count] == '.' };
	// 010 is eight, as in C, but 010.5 and 09 can only be decimal.
	bool is_decimal = out->has_point || strspn(digits, "01234567") < count;
	char *end;
	errno = 0;
	out->whole = strtoll(text, &end, is_decimal ? 10 : 0);
	if (errno)
		return false;
	if (out->has_point) {
		int32_t place = *text == '-' ? -MILLION : MILLION;
		for (end++; is_digit(*end); end++)
			out->millionths += (*end - '0') * (place /= 10);
	}
	return !*end || isspace((unsigned char)*end);
}

bool number_scale(struct number number, bool in_millionths, int64_t *out)
{
	if (!in_millionths)
		return !__builtin_add_overflow(number.whole, number.millionths / (MILLION / 2),
					       out);
	return !__builtin_mul_overflow(number.whole, MILLION, out) &&
	       !__builtin_add_overflow(*out, number.millionths, out);
}

bool numbers_in_columns(const char *text, uint64_t *out, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		while (*text == ' ')
			text++;
		if (!is_digit(*text))
			return false;
		for (out[i] = 0; is_digit(*text); text++)
			out[i] = out[i] * 10 + (uint64_t)(*text - '0');
	}
	return true;
}

const char *numbers_next_line(const char *text)
{
	const char *end = strchr(text, '\n');
	return end && end[1] ? end + 1 : NULL;
}

bool number_by_key(const char *text, const char *key, uint64_t *out)
{
	for (const char *line = text; line; line = numbers_next_line(line)) {
		if (*line == *key && text_starts_with(line, key))
			return numbers_in_columns(line + strlen(key), out, 1);
	}
	return false;
}
