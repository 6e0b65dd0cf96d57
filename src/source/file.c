#include "source/file.h"

#include <errno.h>
#include <unistd.h>

#define READ_BYTES ((size_t)256 * 1024)
#define LONGEST_LINE 65536
#define GZIP_OR_ZLIB (MAX_WBITS + 32)
#define GZIP_FIRST_BYTE 0x1f

void gs_file_init(struct gs_file *file, int descriptor)
{
	*file = (struct gs_file){ .descriptor = descriptor };
	GS_RESERVE(&file->window, READ_BYTES);
	file->at = file->end = file->window.items;
}

static size_t read_raw(struct gs_file *file, uint8_t *into)
{
	const ssize_t length = TEMP_FAILURE_RETRY(read(file->descriptor, into, READ_BYTES));

	if (length < 0)
		file->failure = strerror(errno);
	if (length <= 0)
		return 0;
	file->bytes_read += (uint64_t)length;
	if (file->progress)
		file->progress(file);
	return (size_t)length;
}

static size_t read_unpacked(struct gs_file *file, uint8_t *into)
{
	z_stream *stream = &file->stream;

	stream->next_out = into;
	stream->avail_out = READ_BYTES;
	while (stream->avail_out == READ_BYTES && !file->failure) {
		int result;

		if (!stream->avail_in) {
			stream->next_in = file->packed.items;
			stream->avail_in = (uInt)read_raw(file, file->packed.items);
		}
		/* A gzip file may hold several streams; anything else after one is not data. */
		if (!file->mid_stream && (!stream->avail_in || *stream->next_in != GZIP_FIRST_BYTE))
			break;
		result = inflate(stream, Z_NO_FLUSH);
		file->mid_stream = result != Z_STREAM_END;
		if (result == Z_STREAM_END)
			inflateReset(stream);
		else if (result != Z_OK && !file->failure)
			file->failure = "its compressed data is cut short or damaged";
	}
	return READ_BYTES - stream->avail_out;
}

size_t gs_file_peek(struct gs_file *file, size_t wanted)
{
	size_t held = (size_t)(file->end - file->at);

	if (held >= wanted || file->at_end)
		return held;
	memmove(file->window.items, file->at, held);
	while (held < wanted && !file->at_end) {
		size_t length;

		GS_RESERVE(&file->window, held + READ_BYTES + 1); /* a caller may add a NUL */
		length = (file->unpacking ? read_unpacked : read_raw)(file,
								      file->window.items + held);
		file->at_end = !length;
		held += length;
	}
	file->at = file->window.items;
	file->end = file->at + held;
	return held;
}

char *gs_file_line(struct gs_file *file, bool *is_whole)
{
	size_t held = gs_file_peek(file, 1);
	uint8_t *line, *end;

	while (!(end = memchr(file->at, '\n', held)) && held < LONGEST_LINE &&
	       gs_file_peek(file, held + 1) > held)
		held = (size_t)(file->end - file->at);
	if (!held)
		return NULL;
	line = file->at;
	*is_whole = end;
	file->at = end ? end + 1 : file->end;
	for (end = end ?: file->end; end > line && end[-1] == '\r';)
		end--;
	*end = '\0';
	return (char *)line;
}

void gs_file_unpack(struct gs_file *file)
{
	const size_t held = (size_t)(file->end - file->at);

	GS_RESERVE(&file->packed, held + READ_BYTES);
	memcpy(file->packed.items, file->at, held);
	file->stream = (z_stream){ .next_in = file->packed.items, .avail_in = (uInt)held };
	if (inflateInit2(&file->stream, GZIP_OR_ZLIB) != Z_OK)
		gs_out_of_memory();
	file->unpacking = file->mid_stream = true;
	file->at_end = false;
	file->at = file->end;
}

void gs_file_free(struct gs_file *file)
{
	if (file->unpacking)
		inflateEnd(&file->stream);
	free(file->window.items);
	free(file->packed.items);
}
