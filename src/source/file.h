/* Reads a file or a pipe through a window, unpacking it on the way if it is compressed. */
#ifndef GS_FILE_H
#define GS_FILE_H

#include <zlib.h>

#include "base/bytes.h"

struct gs_file {
	int descriptor;
	/* The bytes that have been read and not yet used: callers move `at` on. */
	uint8_t *at, *end;
	const char *failure; /* why reading stopped early, or NULL */
	bool cut_short;	     /* set by a reader that missed the end of its data */
	uint64_t bytes_read;
	void (*progress)(const struct gs_file *self); /* called after each read; may be NULL */

	gs_bytes window, packed;
	z_stream stream;
	bool unpacking, mid_stream, at_end;
};

void gs_file_init(struct gs_file *file, int descriptor);
/* Brings that many bytes into the window, unless the file ends first. Gives how many are there. */
size_t gs_file_peek(struct gs_file *file, size_t wanted);
/* The next line, ended with a NUL, or NULL. is_whole says whether it had its newline. */
char *gs_file_line(struct gs_file *file, bool *is_whole);
/* What is left of the file is a gzip or zlib stream. */
void gs_file_unpack(struct gs_file *file);
void gs_file_free(struct gs_file *file);

#endif
