#include "output/flat.h"

#include <ctype.h>
#include <string.h>

const struct gs_flat_field *gs_flat_get(const gs_flat_record *record, const char *name)
{
	GS_FOR_EACH(field, record)
		if (!strcmp(field->name, name))
			return field;
	return NULL;
}

const char *gs_flat_text(const gs_flat_record *record, const char *name)
{
	const struct gs_flat_field *field = gs_flat_get(record, name);

	return field ? field->text : "";
}

static bool ends_part(char c)
{
	return !c || c == '.';
}

static bool is_unit_suffix(const char *text)
{
	return !strncmp(text, "_ns", 3) && ends_part(text[3]);
}

static bool spells(const char *typed, const char *name)
{
	for (;; typed++, name++) {
		if (ends_part(*typed) && is_unit_suffix(name))
			name += strlen("_ns");
		if (tolower((unsigned char)*typed) != tolower((unsigned char)*name))
			return false;
		if (!*typed)
			return true;
	}
}

static const struct gs_flat_field *find_spelled(const gs_flat_record *record, const char *typed)
{
	const struct gs_flat_field *exact = gs_flat_get(record, typed);

	if (exact)
		return exact;
	GS_FOR_EACH(field, record)
		if (spells(typed, field->name))
			return field;
	return NULL;
}

const struct gs_flat_field *gs_flat_find(const gs_flat_record *record, const char *typed)
{
	const struct gs_flat_field *field = find_spelled(record, typed);
	char value[GS_FLAT_NAME_BYTES + sizeof(".value")];

	if (field && field->kind != GS_FLAT_OBJECT)
		return field;
	snprintf(value, sizeof(value), "%s.value", field ? field->name : typed);
	return find_spelled(record, value) ?: field;
}

const struct gs_flat_field *gs_flat_ancestor(const gs_flat_record *record, const char *typed)
{
	const struct gs_flat_field *field = NULL;
	char prefix[GS_FLAT_NAME_BYTES], *dot;

	GS_COPY_TEXT(prefix, typed);
	while (!field && (dot = strrchr(prefix, '.'))) {
		*dot = '\0';
		field = find_spelled(record, prefix);
	}
	return field;
}

bool gs_flat_is_time(const char *name)
{
	const char *last = strrchr(name, '.');

	for (const char *at = name; *at; at++)
		if (is_unit_suffix(at))
			return true;
	return last && !strcmp(last, ".ns");
}
