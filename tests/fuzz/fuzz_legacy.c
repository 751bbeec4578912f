/* A data connection of Arm's library. However its bytes are split, they must mean the same. */
#include "agent/sources/legacy/message.h"
#include "protocol/base/hash.h"
#include "tests/fuzz/fuzz.h"

static void check_tail(const struct legacy_message *message)
{
	if (message->kind == LEGACY_JOB)
		fuzz_require(message->tail.size ==
			     message->job.dependency_count * sizeof(uint32_t));
	if (message->kind != LEGACY_COUNTER)
		return;
	size_t states = message->counter.state_count, strings = 0;
	for (size_t i = states * sizeof(uint32_t); i < message->tail.size; i++)
		strings += !message->tail.data[i];
	fuzz_require(strings == 4 + states);
}

static void take_message(struct legacy_stream *stream, struct bytes body, struct buffer *transcript)
{
	AUTO(buffer_deinit) struct buffer scratch = { 0 };
	struct legacy_message message;
	if (!legacy_message_decode(&stream->handshake, stream->type, body, &scratch, &message)) {
		legacy_stream_abandon(stream);
		return;
	}
	check_tail(&message);
	buffer_put_varint(transcript, message.kind);
	buffer_put_varint(transcript, message.time_ns);
	buffer_put_sized(transcript, message.text);
	buffer_put_sized(transcript, message.tail);
}

static void feed(struct legacy_stream *stream, struct bytes input, struct buffer *transcript)
{
	struct bytes body;
	for (enum legacy_event event;
	     (event = legacy_stream_next(stream, &input, &body)) != LEGACY_HUNGRY;) {
		uint32_t limit = legacy_message_limit(stream->type);
		buffer_put_varint(transcript, event);
		if (event == LEGACY_HEADER && limit && stream->size <= limit)
			fuzz_require(legacy_stream_keep(stream, input));
		else if (event == LEGACY_MESSAGE)
			take_message(stream, body, transcript);
	}
	fuzz_require(!input.size);
}

static uint64_t meaning(struct bytes start, struct bytes input, size_t step)
{
	AUTO(legacy_stream_deinit) struct legacy_stream stream = { 0 };
	AUTO(buffer_deinit) struct buffer transcript = { 0 };
	feed(&stream, start, &transcript);
	for (size_t at = 0; at < input.size; at += step)
		feed(&stream, bytes_make(input.data + at, MIN(step, input.size - at)), &transcript);
	buffer_put_varint(&transcript, legacy_stream_is_midway(&stream));
	return hash_bytes(buffer_bytes(&transcript));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// An input without a handshake of its own is given one, or it would get no further.
	static const char handshake[LEGACY_HANDSHAKE_SIZE] = "ANNOTATE 5\n";
	struct bytes start = bytes_make(handshake, size && data[0] == 'A' ? 0 : sizeof(handshake));
	struct bytes input = bytes_make(data, size);
	uint64_t whole = meaning(start, input, size);
	fuzz_require(meaning(start, input, 1) == whole && meaning(start, input, 13) == whole);
	return 0;
}
