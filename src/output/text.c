#include "output/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct gs_text gs_format_number(uint64_t number)
{
	struct gs_text result = { "-" };

	if (number != GS_UNKNOWN)
		snprintf(result.text, sizeof(result.text), "%" PRIu64, number);
	return result;
}

/* Three significant digits in the largest unit that fits; each unit is a thousand of the last. */
static struct gs_text scaled(uint64_t number, const char *const *units, size_t unit_count)
{
	struct gs_text result = { "-" };
	double value = (double)number;
	size_t unit = 0;

	if (number == GS_UNKNOWN)
		return result;
	for (; value >= 999.5 && unit + 1 < unit_count; unit++)
		value /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f%s",
		 unit ? (value < 99.95) + (value < 9.995) : 0, value, units[unit]);
	return result;
}

struct gs_text gs_format_count(uint64_t count)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P" };

	return scaled(count, units, GS_COUNT_OF(units));
}

struct gs_text gs_format_duration(uint64_t ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };

	return scaled(ns, units, GS_COUNT_OF(units));
}

struct gs_text gs_format_hertz(uint64_t hz)
{
	static const char *const units[] = { " Hz", " kHz", " MHz", " GHz" };

	return scaled(hz, units, GS_COUNT_OF(units));
}

struct gs_text gs_format_bytes(uint64_t bytes)
{
	static const char *const units[] = { " B", " kB", " MB", " GB", " TB" };

	return scaled(bytes, units, GS_COUNT_OF(units));
}

struct gs_text gs_format_real(double real)
{
	struct gs_text result = { "-" };

	if (real >= 999.5 && real < 1e18)
		return gs_format_count((uint64_t)real);
	if (isfinite(real))
		snprintf(result.text, sizeof(result.text), "%.3g", real);
	return result;
}

struct gs_text gs_format_percent(uint64_t part, uint64_t whole)
{
	struct gs_text result = { "-" };

	if (part != GS_UNKNOWN && whole && whole != GS_UNKNOWN)
		snprintf(result.text, sizeof(result.text), "%.1f%%",
			 100.0 * (double)part / (double)whole);
	return result;
}

size_t gs_utf8_length(const char *text)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	const size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
	uint32_t code;

	if (length == 0)
		return 1;
	if (length == 1 || length > 4)
		return 0;
	code = bytes[0] & 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	return code >= smallest[length] && code <= 0x10ffff && code >> 11 != 0x1b ? length : 0;
}

size_t gs_text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static bool is_control(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;

	return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

struct gs_text gs_format_name(const char *name, size_t width)
{
	struct gs_text result = { "" };
	size_t used = 0;

	for (name = name ?: "?"; *name && width && used + 5 < sizeof(result.text); width--) {
		const size_t length = gs_utf8_length(name);

		if (width == 1 && name[length ?: 1]) {
			result.text[used++] = '~';
		} else if (!length || is_control(name)) {
			result.text[used++] = '?';
		} else {
			memcpy(result.text + used, name, length);
			used += length;
		}
		name += length ?: 1;
	}
	return result;
}
