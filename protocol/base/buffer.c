#include "protocol/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

bool buffer_grow(struct buffer *buffer, size_t extra)
{
	uint8_t *data = NULL;
	size_t capacity = 0;
	if (!buffer->failed && extra < SIZE_MAX / 4 && buffer->capacity < SIZE_MAX / 4) {
		capacity = MAX(buffer->size + extra + 64, buffer->capacity + buffer->capacity / 2);
		data = realloc(buffer->data, capacity);
	}
	if (!data) {
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	uint8_t *out = size ? buffer_reserve(buffer, size) : NULL;
	if (out) {
		memcpy(out, data, size);
		buffer->size += size;
	}
}

void buffer_put_le(struct buffer *buffer, uint64_t value, size_t size)
{
	uint8_t bytes[sizeof(value)];
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)(value >> (8 * i));
	buffer_put(buffer, bytes, size);
}

void buffer_put_sized(struct buffer *buffer, struct bytes bytes)
{
	buffer_put_varint(buffer, bytes.size);
	buffer_put(buffer, bytes.data, bytes.size);
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text;
	int size = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (size < 0) {
		buffer->failed = true;
		return;
	}
	buffer_put(buffer, text, (size_t)size);
	free(text);
}

const char *buffer_string(struct buffer *buffer)
{
	uint8_t *end = buffer_reserve(buffer, 1);
	if (!end)
		return "";
	*end = '\0';
	return (const char *)buffer->data;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
	buffer->size -= size;
	if (size && buffer->size)
		memmove(buffer->data, buffer->data + size, buffer->size);
}
