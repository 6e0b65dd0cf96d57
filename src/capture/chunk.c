#include "capture/chunk.h"

#define LARGEST_PAYLOAD ((size_t)4 * 1024 * 1024)

static const uint8_t marker[] = { 0x89, 'G', 'S', 'C' };

/* Offsets in a chunk's header. */
enum {
	CHECKSUM = 4,
	KIND = 8,
	COMPRESSED = 9,
	STORED_SIZE = 10,
	SIZE = 14,
	SEQUENCE = 18,
	BASE_NS = 22,
	EVENTS_BEFORE = 30,
	HEADER_BYTES = 38
};

static uint32_t checksum(const uint8_t *frame, size_t stored_size)
{
	return (uint32_t)crc32(0, frame + KIND, (uInt)(HEADER_BYTES - KIND + stored_size));
}

void gs_frame_chunk(const struct gs_chunk *chunk, bool compress, gs_bytes *frame)
{
	uLongf stored_size = compressBound(chunk->size);
	uint8_t *header;

	GS_RESERVE(frame, HEADER_BYTES + stored_size);
	header = frame->items;
	compress = compress &&
		   compress2(header + HEADER_BYTES, &stored_size, chunk->payload, chunk->size,
			     Z_BEST_SPEED) == Z_OK &&
		   stored_size < chunk->size;
	if (!compress) {
		stored_size = chunk->size;
		memcpy(header + HEADER_BYTES, chunk->payload, chunk->size);
	}
	memcpy(header, marker, sizeof(marker));
	header[KIND] = (uint8_t)chunk->kind;
	header[COMPRESSED] = compress;
	gs_store_little_endian(header + STORED_SIZE, stored_size, 4);
	gs_store_little_endian(header + SIZE, chunk->size, 4);
	gs_store_little_endian(header + SEQUENCE, chunk->sequence, 4);
	gs_store_little_endian(header + BASE_NS, chunk->base_ns, 8);
	gs_store_little_endian(header + EVENTS_BEFORE, chunk->events_before, 8);
	gs_store_little_endian(header + CHECKSUM, checksum(header, stored_size), 4);
	frame->count = HEADER_BYTES + stored_size;
}

static bool open_frame(const uint8_t *header, size_t stored_size, struct gs_chunk *chunk,
		       gs_bytes *scratch)
{
	uLongf size = (uLongf)gs_load_little_endian(header + SIZE, 4);

	if (gs_load_little_endian(header + CHECKSUM, 4) != checksum(header, stored_size) ||
	    size > LARGEST_PAYLOAD)
		return false;
	*chunk = (struct gs_chunk){
		.kind = header[KIND],
		.sequence = (uint32_t)gs_load_little_endian(header + SEQUENCE, 4),
		.base_ns = gs_load_little_endian(header + BASE_NS, 8),
		.events_before = gs_load_little_endian(header + EVENTS_BEFORE, 8),
		.payload = header + HEADER_BYTES,
		.size = stored_size,
	};
	if (!header[COMPRESSED])
		return true;
	GS_RESERVE(scratch, size + 1);
	if (uncompress(scratch->items, &size, header + HEADER_BYTES, stored_size) != Z_OK)
		return false;
	chunk->payload = scratch->items;
	chunk->size = size;
	return true;
}

enum gs_chunk_result gs_next_chunk(struct gs_file *file, struct gs_chunk *chunk, gs_bytes *scratch)
{
	bool damaged = false, cut_short = false;

	for (; gs_file_peek(file, HEADER_BYTES) >= HEADER_BYTES; file->at++) {
		const size_t stored_size = (size_t)gs_load_little_endian(file->at + STORED_SIZE, 4);

		if (!memcmp(file->at, marker, sizeof(marker)) && stored_size <= LARGEST_PAYLOAD) {
			if (gs_file_peek(file, HEADER_BYTES + stored_size) <
			    HEADER_BYTES + stored_size) {
				cut_short = true;
			} else if (open_frame(file->at, stored_size, chunk, scratch)) {
				file->at += HEADER_BYTES + stored_size;
				return GS_CHUNK_READ;
			}
		}
		damaged |= !cut_short;
	}
	return damaged ? GS_CHUNKS_END_DAMAGED : GS_CHUNKS_END;
}
