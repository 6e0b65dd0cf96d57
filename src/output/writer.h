/* Writes nested records as JSON Lines, or flattened as CSV or into memory. */
#ifndef GS_WRITER_H
#define GS_WRITER_H

#include "output/flat.h"

#define GS_WRITER_DEPTH 8

enum gs_syntax { GS_JSON, GS_CSV, GS_CSV_HEADER };

struct gs_writer {
	FILE *file;
	gs_flat_record *flat; /* if set, it takes the fields in place of the file */
	enum gs_syntax syntax;
	bool needs_comma;
	bool nulls_are_cut; /* for gates: an end of the trace explains this record's nulls */
	unsigned depth;
	struct gs_level {
		const char *key;
		bool is_list;
		unsigned items;
	} levels[GS_WRITER_DEPTH];
};

void gs_write_record(struct gs_writer *writer, const char *type);
/* The key is NULL inside a list. */
void gs_write_object(struct gs_writer *writer, const char *key);
void gs_write_list(struct gs_writer *writer, const char *key);
/* Closes the innermost list, object or record. */
void gs_write_end(struct gs_writer *writer);
/* GS_UNKNOWN, and a NULL or empty string, are written as null. */
void gs_write_number(struct gs_writer *writer, const char *key, uint64_t number);
/* Gives the number that was last written its range. Only a flat record keeps that. */
void gs_write_range(struct gs_writer *writer, struct gs_range range);
/* What is not finite is written as null. */
void gs_write_real(struct gs_writer *writer, const char *key, double real);
void gs_write_string(struct gs_writer *writer, const char *key, const char *text);

#endif
