/* Text for people: human units, and names made safe to show. */
#ifndef GS_TEXT_H
#define GS_TEXT_H

#include "base/base.h"

/* Returned by value, so that several can stand in one printf. */
struct gs_text {
	char text[160];
};

/* Each gives "-" for GS_UNKNOWN. */
struct gs_text gs_format_number(uint64_t number);
struct gs_text gs_format_count(uint64_t count);
struct gs_text gs_format_duration(uint64_t ns);
struct gs_text gs_format_hertz(uint64_t hz);
struct gs_text gs_format_bytes(uint64_t bytes);
struct gs_text gs_format_percent(uint64_t part, uint64_t whole);
/* Three significant digits; "-" for what is not finite. */
struct gs_text gs_format_real(double real);

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t gs_utf8_length(const char *text);
size_t gs_text_width(const char *text);
/* Valid UTF-8 with no control characters, cut to that many characters. NULL gives "?". */
struct gs_text gs_format_name(const char *name, size_t width);

#endif
