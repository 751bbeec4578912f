#include "protocol/format/properties.h"

#include <inttypes.h>
#include <stdio.h>

#include "protocol/base/reader.h"
#include "protocol/base/text.h"

void properties_deinit(struct properties *properties)
{
	vector_deinit(&properties->list);
	arena_deinit(&properties->text);
	properties->failed = false;
}

static void properties_append(struct properties *properties, struct bytes key, struct bytes value,
			      bool required)
{
	struct property property = { arena_copy(&properties->text, key),
				     arena_copy(&properties->text, value), required };
	if (property.key && property.key[0] == '!') {
		property.key++;
		property.required = true;
	}
	if (!property.key || !property.value || !vector_append(&properties->list, property))
		properties->failed = true;
}

void properties_add(struct properties *properties, const char *key, const char *value)
{
	properties_append(properties, bytes_from_string(key), bytes_from_string(value), false);
}

void properties_add_u64(struct properties *properties, const char *key, uint64_t value)
{
	char text[24];
	snprintf(text, sizeof(text), "%" PRIu64, value);
	properties_add(properties, key, text);
}

void properties_add_all(struct properties *properties, const struct properties *more)
{
	properties_for_each(property, more)
		properties_append(properties, bytes_from_string(property->key),
				  bytes_from_string(property->value), property->required);
	properties->failed |= more->failed;
}

const char *properties_get(const struct properties *properties, const char *key,
			   const char *fallback)
{
	properties_for_each(property, properties) {
		if (!strcmp(property->key, key))
			return property->value;
	}
	return fallback;
}

uint64_t properties_get_u64(const struct properties *properties, const char *key, uint64_t fallback)
{
	uint64_t value;
	return text_parse_u64(properties_get(properties, key, ""), UINT64_MAX, &value) ? value
										       : fallback;
}

bool properties_contain(const struct properties *properties, const char *key, const char *value)
{
	properties_for_each(property, properties) {
		if (!strcmp(property->key, key) && !strcmp(property->value, value))
			return true;
	}
	return false;
}

struct error *properties_encode(const struct properties *properties, struct buffer *out)
{
	if (properties->failed)
		return error_no_memory();
	properties_for_each(property, properties) {
		buffer_put_varint(out, strlen(property->key) + property->required);
		buffer_put_string(out, property->required ? "!" : "");
		buffer_put_string(out, property->key);
		buffer_put_sized(out, bytes_from_string(property->value));
	}
	return buffer_check(out);
}

static bool is_listed(const char *const *list, const char *key)
{
	while (list && *list && strcmp(*list, key) != 0)
		list++;
	return list && *list;
}

static bool is_text(struct bytes bytes)
{
	return !bytes.size || !memchr(bytes.data, 0, bytes.size);
}

struct error *properties_from_frame(struct frame_codec *codec, const struct frame *frame,
				    const char *const *known, struct properties *out)
{
	struct bytes payload;
	TRY(frame_unpack(codec, frame, &payload));
	for (struct reader reader = reader_make(payload); reader_remaining(&reader);) {
		struct bytes key = reader_sized(&reader);
		struct bytes value = reader_sized(&reader);
		if (reader_failed(&reader) || !is_text(key) || !is_text(value) ||
		    out->list.count >= PROPERTIES_MAX_COUNT)
			return error_create(ERROR_MALFORMED, "bad property at byte %zu of a frame",
					    reader.offset);
		properties_append(out, key, value, false);
		if (out->failed)
			return error_no_memory();
		const struct property *added = &out->list.items[out->list.count - 1];
		if (added->required && !is_listed(known, added->key))
			return error_create(ERROR_UNSUPPORTED,
					    "'%.64s' needs a newer version of Gharial; upgrade it",
					    added->key);
	}
	return NULL;
}
