/* An event is stored as its differences from the last one of its type and key. */
#include "capture/encoder.h"

#include "base/hash.h"
#include "capture/codec.h"

/* With the source's own delay, everything is in the file within a second. */
#define CHUNK_NS (650 * GS_MS)

struct stream {
	struct gs_hash_node node;
	size_t index;
	struct gs_event last;
};

struct gs_encoder {
	struct gs_encoded chunk;
	gs_bytes changes;
	size_t last_change_at;
	/* These start afresh with each chunk, so that it can be read without the others. */
	struct stream streams[GS_MOST_STREAMS];
	size_t stream_count;
	struct gs_hash streams_by_key;
	const struct stream *latest_of_type[GS_MOST_STORED_TYPES];
};

static void put_head(struct gs_encoder *self, uint64_t head, uint64_t time_ns)
{
	gs_put_varint(&self->chunk.payload, head);
	gs_put_varint(&self->chunk.payload, gs_less(time_ns, self->chunk.end_ns));
	self->chunk.end_ns = gs_max(self->chunk.end_ns, time_ns);
}

/* A code's low bit says that another change follows. */
static void begin_change(struct gs_encoder *self, unsigned code)
{
	if (self->changes.count)
		self->changes.items[self->last_change_at] |= 1;
	self->last_change_at = self->changes.count;
	gs_put_varint(&self->changes, code << 1);
}

static void find_number_changes(struct gs_encoder *self, struct gs_event *last,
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
static void find_changes(struct gs_encoder *self, struct gs_event *last,
			 const struct gs_event *event)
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

static void put_event(struct gs_encoder *self, const struct gs_input *input)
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
		gs_put_varint(&self->chunk.payload, type_index << 1 | changed);
	GS_FOR_EACH(byte, &self->changes)
		GS_PUSH(&self->chunk.payload, *byte);
	self->chunk.events++;
}

bool gs_encode(struct gs_encoder *encoder, const struct gs_input *input)
{
	struct gs_encoded *chunk = &encoder->chunk;

	if (input->kind == GS_INPUT_EVENT) {
		put_event(encoder, input);
	} else {
		put_head(encoder, input->kind, input->time_ns);
		gs_put_input_body(&chunk->payload, input);
	}
	if (input->kind == GS_INPUT_LOSS)
		chunk->lost_events += input->loss.events;
	return input->kind == GS_INPUT_END || chunk->payload.count >= GS_CHUNK_BYTES ||
	       encoder->stream_count == GS_MOST_STREAMS ||
	       (input->kind == GS_INPUT_WATERMARK && chunk->end_ns >= chunk->start_ns + CHUNK_NS);
}

struct gs_encoder *gs_encoder_create(uint64_t start_ns)
{
	struct gs_encoder *encoder = GS_NEW(struct gs_encoder);

	encoder->chunk.start_ns = encoder->chunk.end_ns = start_ns;
	return encoder;
}

const struct gs_encoded *gs_encoder_chunk(const struct gs_encoder *encoder)
{
	return &encoder->chunk;
}

void gs_encoder_restart(struct gs_encoder *encoder)
{
	encoder->chunk.start_ns = encoder->chunk.end_ns;
	encoder->chunk.events = encoder->chunk.lost_events = 0;
	encoder->chunk.payload.count = encoder->stream_count = 0;
	gs_hash_free(&encoder->streams_by_key);
	memset(encoder->latest_of_type, 0, sizeof(encoder->latest_of_type));
}

void gs_encoder_free(struct gs_encoder *encoder)
{
	if (!encoder)
		return;
	gs_hash_free(&encoder->streams_by_key);
	free(encoder->chunk.payload.items);
	free(encoder->changes.items);
	free(encoder);
}
