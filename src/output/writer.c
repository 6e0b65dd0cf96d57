#include "output/writer.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "output/text.h"

static void put(const struct gs_writer *writer, const char *text)
{
	fputs_unlocked(text, writer->file);
}

static bool is_plain_json(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static void put_json_escape(const struct gs_writer *writer, uint32_t code)
{
	if (code > UINT16_MAX)
		fprintf(writer->file, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10),
			0xdc00 + (code & 0x3ff));
	else
		fprintf(writer->file, "\\u%04x", code);
}

/* What is not inert is escaped: a parser gets it whole, and a terminal does not. */
static void put_json_string(const struct gs_writer *writer, const char *text)
{
	putc_unlocked('"', writer->file);
	for (struct gs_character next; *text; text += next.length) {
		for (; is_plain_json(*text); text++)
			putc_unlocked(*text, writer->file);
		if (!*text)
			break;
		next = gs_character_at(text);
		if (!next.inert)
			put_json_escape(writer, next.code);
		else if (next.length == 1)
			fprintf(writer->file, "\\%c", *text);
		else
			fwrite_unlocked(text, 1, next.length, writer->file);
	}
	putc_unlocked('"', writer->file);
}

static void put_csv_string(const struct gs_writer *writer, const char *text)
{
	/* In many locales a spreadsheet splits at semicolons. */
	const char *quote = strpbrk(text, "\",;") ? "\"" : "";

	put(writer, quote);
	/* It would run this as a formula. A leading tab or CR, which would too, becomes "?". */
	if (strspn(text + strspn(text, " "), "=+-@"))
		put(writer, "'");
	for (struct gs_character next; *text; text += next.length) {
		next = gs_character_at(text);
		if (!next.inert || *text == '"')
			put(writer, next.inert ? "\"\"" : "?");
		else
			fwrite_unlocked(text, 1, next.length, writer->file);
	}
	put(writer, quote);
}

static void make_dotted_name(const struct gs_writer *writer, const char *key,
			     char name[GS_FLAT_NAME_BYTES])
{
	size_t length = 0;

	for (unsigned i = 1; i <= writer->depth; i++) {
		const char *part = i < writer->depth ? writer->levels[i].key : key;
		struct gs_text place;

		if (!part) {
			place = gs_format_number(writer->levels[i - 1].items - 1);
			part = place.text;
		}
		if (i > 1 && length + 1 < GS_FLAT_NAME_BYTES)
			name[length++] = '.';
		while (*part && length + 1 < GS_FLAT_NAME_BYTES)
			name[length++] = *part++;
	}
	name[length] = '\0';
}

static struct gs_flat_field *add_flat(struct gs_writer *writer, const char *key,
				      enum gs_flat_kind kind, bool is_null)
{
	struct gs_flat_field *field;

	writer->levels[writer->depth - 1].items++;
	GS_PUSH(writer->flat, ((struct gs_flat_field){ .kind = kind, .is_null = is_null }));
	field = &writer->flat->items[writer->flat->count - 1];
	field->range.is_cut = is_null && writer->nulls_are_cut;
	make_dotted_name(writer, key, field->name);
	return field;
}

/* Gives whether the value itself should follow. */
static bool begin_value(struct gs_writer *writer, const char *key)
{
	writer->levels[writer->depth - 1].items++;
	if (writer->needs_comma)
		putc_unlocked(',', writer->file);
	writer->needs_comma = true;
	if (writer->syntax == GS_CSV_HEADER) {
		char name[GS_FLAT_NAME_BYTES];

		make_dotted_name(writer, key, name);
		put_csv_string(writer, name);
	} else if (writer->syntax == GS_JSON && key) {
		put_json_string(writer, key);
		putc_unlocked(':', writer->file);
	}
	return writer->syntax != GS_CSV_HEADER;
}

static void open_level(struct gs_writer *writer, const char *key, bool is_list)
{
	assert(writer->depth < GS_WRITER_DEPTH);
	if (writer->flat) {
		if (writer->depth)
			add_flat(writer, key, is_list ? GS_FLAT_LIST : GS_FLAT_OBJECT, false);
	} else if (writer->syntax == GS_JSON) {
		if (writer->depth)
			begin_value(writer, key);
		put(writer, is_list ? "[" : "{");
		writer->needs_comma = false;
	} else if (writer->depth) {
		writer->levels[writer->depth - 1].items++;
	}
	writer->levels[writer->depth++] = (struct gs_level){ key, is_list, 0 };
}

void gs_write_record(struct gs_writer *writer, const char *type)
{
	writer->needs_comma = writer->nulls_are_cut = false;
	open_level(writer, NULL, false);
	gs_write_string(writer, "type", type);
}

void gs_write_object(struct gs_writer *writer, const char *key)
{
	open_level(writer, key, false);
}

void gs_write_list(struct gs_writer *writer, const char *key)
{
	open_level(writer, key, true);
}

void gs_write_end(struct gs_writer *writer)
{
	writer->depth--;
	if (writer->flat)
		return;
	if (writer->syntax == GS_JSON) {
		put(writer, writer->levels[writer->depth].is_list ? "]" : "}");
		writer->needs_comma = true;
	}
	if (!writer->depth)
		putc_unlocked('\n', writer->file);
}

void gs_write_number(struct gs_writer *writer, const char *key, uint64_t number)
{
	char digits[24] = "", *first = digits + sizeof(digits) - 1;

	if (writer->flat) {
		add_flat(writer, key, GS_FLAT_NUMBER, number == GS_UNKNOWN)->number =
			(double)number;
		return;
	}
	if (!begin_value(writer, key))
		return;
	if (number == GS_UNKNOWN) {
		put(writer, writer->syntax == GS_JSON ? "null" : "");
		return;
	}
	do {
		*--first = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	put(writer, first);
}

void gs_write_range(struct gs_writer *writer, struct gs_range range)
{
	struct gs_flat_field *field;

	if (!writer->flat)
		return;
	field = &writer->flat->items[writer->flat->count - 1];
	/* Such a record's number may have no upper limit only because it was cut. */
	if (writer->nulls_are_cut && isinf(range.high))
		range = (struct gs_range){ .low = range.low, .high = range.low, .is_cut = true };
	field->has_range = true;
	field->range = range;
}

void gs_write_real(struct gs_writer *writer, const char *key, double real)
{
	if (!isfinite(real))
		gs_write_number(writer, key, GS_UNKNOWN);
	else if (writer->flat)
		add_flat(writer, key, GS_FLAT_NUMBER, false)->number = real;
	else if (begin_value(writer, key))
		fprintf(writer->file, "%.15g", real);
}

void gs_write_string(struct gs_writer *writer, const char *key, const char *text)
{
	const bool is_null = !text || !text[0];

	if (writer->flat)
		gs_copy_text(add_flat(writer, key, GS_FLAT_TEXT, is_null)->text, GS_NAME_BYTES,
			     text ?: "");
	else if (is_null)
		gs_write_number(writer, key, GS_UNKNOWN);
	else if (begin_value(writer, key))
		(writer->syntax == GS_JSON ? put_json_string : put_csv_string)(writer, text);
}
