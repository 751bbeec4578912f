#include "protocol/xml/encoding.h"

#include <ctype.h>
#include <strings.h>

#include "protocol/base/reader.h"
#include "protocol/base/text.h"

#define BYTE_ORDER_MARK 0xfeff
#define DOS_END_OF_FILE 0x1a

enum encoding {
	UTF8,
	WINDOWS_1252, // which Latin-1's printable characters are a part of
	UTF16_LE,
	UTF16_BE,
	UTF32_LE,
	UTF32_BE,
};

/** The declaration, or nothing. Blank lines and comments, such as a licence, may come before it. */
static struct bytes find_declaration(struct bytes text)
{
	for (size_t at = 0; at + 6 <= text.size; at++) {
		const char *here = (const char *)text.data + at, *end = NULL;
		if (*here != '<')
			continue;
		if (!strncasecmp(here, "<?xml", 5) && isspace((unsigned char)here[5]) &&
		    (end = memmem(here, text.size - at, "?>", 2)))
			return bytes_make(here, (size_t)(end + 2 - here));
		if (strncmp(here, "<!--", 4) != 0 ||
		    !(end = memmem(here, text.size - at, "-->", 3)))
			break;
		at += (size_t)(end - here);
	}
	return (struct bytes){ 0 };
}

/** An editor that saves in the code page of Western Windows leaves any of these in place. */
static bool may_be_western(struct bytes text)
{
	static const char *const names[] = { "utf",	"ascii",  "1252",    "8859-1\"", "8859-1'",
					     "8859-15", "latin1", "latin-1", "ansi" };
	char declaration[256] = "";
	struct bytes found = find_declaration(text);
	if (found.size)
		memcpy(declaration, found.data, MIN(found.size, sizeof(declaration) - 1));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strcasestr(declaration, names[i]))
			return true;
	}
	return !strcasestr(declaration, "encoding");
}

static bool is_utf8(struct bytes text)
{
	uint32_t ignored;
	for (size_t at = 0, size = 1; at < text.size; at += size) {
		size = text.data[at] < 0x80
			       ? 1
			       : text_decode_utf8(bytes_make(text.data + at, text.size - at),
						  &ignored);
		if (!size)
			return false;
	}
	return true;
}

/**
 * The bytes decide, since editors change the encoding and leave the declaration. After any mark, a
 * document starts with ASCII, so where its zeros are gives the width and the order.
 */
static enum encoding detect(struct bytes input)
{
	const uint8_t *b = input.data;
	if (input.size >= 4 && !b[2] && !b[3] && b[0])
		return UTF32_LE;
	if (input.size >= 4 && !b[0] && !b[1] && b[3])
		return UTF32_BE;
	if (input.size >= 2 && ((b[0] == 0xff && b[1] == 0xfe) || (b[0] && !b[1])))
		return UTF16_LE;
	if (input.size >= 2 && ((b[0] == 0xfe && b[1] == 0xff) || (!b[0] && b[1])))
		return UTF16_BE;
	if (input.size >= 3 && !memcmp(b, "\xef\xbb\xbf", 3))
		return UTF8;
	return is_utf8(input) || !may_be_western(input) ? UTF8 : WINDOWS_1252;
}

static uint32_t from_windows_1252(uint8_t byte)
{
	static const uint16_t from_0x80[] = {
		0x20ac, 0x81,	0x201a, 0x192,	0x201e, 0x2026, 0x2020, 0x2021,
		0x2c6,	0x2030, 0x160,	0x2039, 0x152,	0x8d,	0x17d,	0x8f,
		0x90,	0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
		0x2dc,	0x2122, 0x161,	0x203a, 0x153,	0x9d,	0x17e,	0x178,
	};
	return byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80] : byte;
}

static uint32_t read_unit(struct reader *reader, enum encoding encoding)
{
	bool is_wide = encoding == UTF32_LE || encoding == UTF32_BE;
	uint32_t unit = (uint32_t)reader_le(reader, is_wide ? 4 : 2);
	if (encoding == UTF16_LE || encoding == UTF32_LE)
		return unit;
	return is_wide ? __builtin_bswap32(unit) : __builtin_bswap16((uint16_t)unit);
}

/** The size of the character that @p text starts with, or 0 if it is broken. */
static size_t decode(struct bytes text, enum encoding encoding, uint32_t *out)
{
	if (encoding == WINDOWS_1252 || (encoding == UTF8 && text.data[0] < 0x80)) {
		*out = from_windows_1252(text.data[0]);
		return 1;
	}
	if (encoding == UTF8)
		return text_decode_utf8(text, out);
	struct reader reader = reader_make(text);
	*out = read_unit(&reader, encoding);
	if (*out >> 10 == 0xd800 >> 10) {
		uint32_t low = read_unit(&reader, encoding);
		if (low >> 10 == 0xdc00 >> 10)
			*out = 0x10000 + ((*out & 0x3ff) << 10 | (low & 0x3ff));
	}
	bool is_surrogate = *out >> 11 == 0xd800 >> 11;
	return reader_failed(&reader) || is_surrogate || *out > 0x10ffff ? 0 : reader.offset;
}

static void put_utf8(struct buffer *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned more = (unsigned)((code >= 0x80) + (code >= 0x800) + (code >= 0x10000));
	uint8_t *room = buffer_reserve(out, 4);
	if (!room)
		return;
	out->size += more + 1;
	*room++ = (uint8_t)(leads[more] | code >> 6 * more);
	while (more--)
		*room++ = (uint8_t)(0x80 | (code >> 6 * more & 0x3f));
}

static struct error *transcode(struct bytes input, struct buffer *out)
{
	enum encoding encoding = detect(input);
	uint32_t code = 0;
	for (size_t at = 0, size; at < input.size; at += size) {
		bool follows_return = code == '\r';
		size = decode(bytes_make(input.data + at, input.size - at), encoding, &code);
		if (!size)
			return error_create(ERROR_MALFORMED,
					    "this is not %s; save the file as UTF-8",
					    encoding == UTF8 ? "UTF-8" : "whole UTF-16 or UTF-32");
		if (!(code == '\n' && follows_return) && (code != BYTE_ORDER_MARK || out->size))
			put_utf8(out, code == '\r' ? '\n' : code);
	}
	return buffer_check(out);
}

struct error *encoding_normalize(struct bytes input, struct buffer *out)
{
	TRY(transcode(input, out));
	while (out->size &&
	       (!out->data[out->size - 1] || out->data[out->size - 1] == DOS_END_OF_FILE))
		out->size--;
	const uint8_t *zero = out->size ? memchr(out->data, 0, out->size) : NULL;
	if (zero) {
		out->size = (size_t)(zero - out->data);
		return error_create(ERROR_MALFORMED, "there is a zero byte, so this is not XML");
	}
	struct bytes declaration = find_declaration(buffer_bytes(out));
	for (size_t i = 0; i < declaration.size; i++) {
		if (declaration.data[i] != '\n')
			out->data[declaration.data - out->data + (ptrdiff_t)i] = ' ';
	}
	return NULL;
}
