/* Writes a capture. An event is stored as its differences from the last one of its type and key. */
#include <errno.h>

#include "base/hash.h"
#include "capture/capture.h"
#include "capture/chunk.h"
#include "capture/codec.h"

/* With the source's own delay, everything is in the file within a second. */
#define CHUNK_NS (650 * GS_MS)
#define CHUNK_BYTES 65536

struct stream {
	struct gs_hash_node node;
	size_t index;
	struct gs_event last;
};

struct writer {
	struct gs_consumer consumer;
	struct gs_capture_totals totals;
	FILE *file;
	bool compress;
	uint64_t start_ns, time_ns;
	struct gs_chunk chunk;
	gs_bytes payload, changes, frame;
	size_t last_change_at;
	/* These start afresh with each chunk, so that it can be read without the others. */
	struct stream *streams;
	size_t stream_count;
	struct gs_hash streams_by_key;
	const struct stream *latest_of_type[GS_MOST_STORED_TYPES];
};

static struct writer *self_of(struct gs_consumer *consumer)
{
	return GS_CONTAINER_OF(consumer, struct writer, consumer);
}

static void write_bytes(struct writer *self, const uint8_t *bytes, size_t size)
{
	if (self->consumer.stopped)
		return;
	if (fwrite(bytes, 1, size, self->file) == size && !fflush(self->file)) {
		self->totals.bytes += size;
		return;
	}
	self->totals.write_errno = errno ?: EIO;
	self->consumer.stopped = true;
}

static void write_chunk(struct writer *self, enum gs_chunk_kind kind)
{
	self->chunk.kind = kind;
	self->chunk.payload = self->payload.items;
	self->chunk.size = self->payload.count;
	gs_frame_chunk(&self->chunk, self->compress, &self->frame);
	write_bytes(self, self->frame.items, self->frame.count);
	self->chunk.sequence++;
	self->chunk.base_ns = self->time_ns;
	self->chunk.events_before = self->totals.events;
	self->payload.count = self->stream_count = 0;
	gs_hash_free(&self->streams_by_key);
	memset(self->latest_of_type, 0, sizeof(self->latest_of_type));
}

static int begin(struct gs_consumer *consumer, const struct gs_session *session,
		 struct gs_error *error)
{
	struct writer *self = self_of(consumer);
	uint8_t header[GS_FILE_HEADER_BYTES] = GS_CAPTURE_MAGIC;

	self->start_ns = self->time_ns = self->chunk.base_ns = session->start_ns;
	gs_store_little_endian(header + strlen(GS_CAPTURE_MAGIC), GS_CAPTURE_VERSION, 4);
	write_bytes(self, header, sizeof(header));
	/* Twice, as nothing else can be read without it. */
	for (int copy = 0; copy < 2; copy++) {
		gs_put_session(&self->payload, session);
		write_chunk(self, GS_CHUNK_SESSION);
	}
	if (consumer->stopped)
		return gs_fail(error, "cannot write the capture: %s",
			       strerror(self->totals.write_errno));
	return 0;
}

static void put_head(struct writer *self, uint64_t head, uint64_t time_ns)
{
	gs_put_varint(&self->payload, head);
	gs_put_varint(&self->payload, gs_less(time_ns, self->time_ns));
	self->time_ns = gs_max(self->time_ns, time_ns);
}

/* A code's low bit says that another change follows. */
static void begin_change(struct writer *self, unsigned code)
{
	if (self->changes.count)
		self->changes.items[self->last_change_at] |= 1;
	self->last_change_at = self->changes.count;
	gs_put_varint(&self->changes, code << 1);
}

static void find_number_changes(struct writer *self, struct gs_event *last,
				const struct gs_event *event)
{
	for (unsigned i = 0; i < GS_MAX_NUMBERS; i++) {
		if (!(event->present & GS_NUMBER_BIT(i)))
			continue;
		last->number[i] += event->type->numbers[i].kind == GS_FIELD_SERIAL;
		if (last->number[i] == event->number[i])
			continue;
		begin_change(self, i);
		gs_put_varint(&self->changes, gs_zigzag(event->number[i] - last->number[i]));
		last->number[i] = event->number[i];
	}
}

/* Lists what differs from the prediction, and brings `last` up to date. */
static void find_changes(struct writer *self, struct gs_event *last, const struct gs_event *event)
{
	self->changes.count = 0;
	if (last->present != event->present || last->has_task != event->has_task) {
		begin_change(self, GS_CHANGE_PRESENCE);
		gs_put_varint(&self->changes, (uint64_t)event->present << 1 | event->has_task);
		last->present = event->present;
		last->has_task = event->has_task;
	}
	find_number_changes(self, last, event);
	for (unsigned i = 0; i < GS_MAX_TEXTS; i++) {
		if (event->present & GS_TEXT_BIT(i) && strcmp(last->text[i], event->text[i]) != 0) {
			begin_change(self, GS_CHANGE_TEXT + i);
			gs_put_string(&self->changes, event->text[i]);
			GS_COPY_TEXT(last->text[i], event->text[i]);
		}
	}
	if (event->has_task && memcmp(&last->task, &event->task, sizeof(event->task)) != 0) {
		begin_change(self, GS_CHANGE_TASK);
		gs_put_varint(&self->changes, event->task.pid);
		gs_put_varint(&self->changes, event->task.tid);
		gs_put_varint(&self->changes, event->task.uid);
		gs_put_string(&self->changes, event->task.comm);
		last->task = event->task;
	}
}

/* Two keys that collide only share a stream, and predict each other badly. */
static uint64_t stream_key(const struct gs_event *event, unsigned type_index)
{
	for (unsigned i = 0; i < GS_MAX_NUMBERS; i++)
		if (event->type->numbers[i].kind == GS_FIELD_KEY)
			return gs_event_number(event, i) * GS_MOST_STORED_TYPES + type_index;
	return type_index;
}

static void put_event(struct writer *self, const struct gs_input *input)
{
	const unsigned type_index = gs_stored_type_index(input->event.type);
	const uint64_t key = stream_key(&input->event, type_index);
	struct stream *stream = GS_HASH_FIND(&self->streams_by_key, key, struct stream, node);
	const bool is_new = !stream;
	bool changed;

	if (is_new) {
		const struct stream *like = self->latest_of_type[type_index];

		stream = &self->streams[self->stream_count];
		stream->index = self->stream_count++;
		stream->last = like ? like->last : (struct gs_event){ 0 };
		gs_hash_put(&self->streams_by_key, &stream->node, key);
	}
	self->latest_of_type[type_index] = stream;
	find_changes(self, &stream->last, &input->event);
	changed = self->changes.count;
	put_head(self,
		 is_new ? GS_INPUT_EVENT : GS_FIRST_STREAM_HEAD + (stream->index << 1 | changed),
		 input->time_ns);
	if (is_new)
		gs_put_varint(&self->payload, type_index << 1 | changed);
	GS_FOR_EACH(byte, &self->changes)
		GS_PUSH(&self->payload, *byte);
	self->totals.events++;
}

static void take(struct gs_consumer *consumer, const struct gs_input *input)
{
	struct writer *self = self_of(consumer);

	if (input->kind == GS_INPUT_EVENT) {
		put_event(self, input);
	} else {
		put_head(self, input->kind, input->time_ns);
		gs_put_input_body(&self->payload, input);
	}
	if (input->kind == GS_INPUT_LOSS)
		self->totals.lost_events += input->loss.events;
	self->totals.duration_ns = self->time_ns - self->start_ns;
	if (input->kind == GS_INPUT_END || self->payload.count >= CHUNK_BYTES ||
	    self->stream_count == GS_MOST_STREAMS ||
	    (input->kind == GS_INPUT_WATERMARK && self->time_ns >= self->chunk.base_ns + CHUNK_NS))
		write_chunk(self, GS_CHUNK_INPUTS);
}

struct gs_consumer *gs_capture_writer(FILE *file, bool compress)
{
	struct writer *self = GS_NEW(struct writer);

	self->consumer = (struct gs_consumer){ .begin = begin, .take = take };
	self->file = file;
	self->compress = compress;
	self->streams = GS_NEW_ARRAY(struct stream, GS_MOST_STREAMS);
	return &self->consumer;
}

const struct gs_capture_totals *gs_capture_totals(struct gs_consumer *writer)
{
	return &self_of(writer)->totals;
}

void gs_capture_writer_free(struct gs_consumer *writer)
{
	struct writer *self = self_of(writer);

	gs_hash_free(&self->streams_by_key);
	free(self->payload.items);
	free(self->changes.items);
	free(self->frame.items);
	free(self->streams);
	free(self);
}
