#include "output/occurrences.h"

#include <inttypes.h>

#include "output/text.h"

static const struct {
	const char *field, *places_field, *title;
	bool has_owner;
} kinds[GS_OCCURRENCES] = {
	[GS_SEMAPHORE_WAIT] = { "semaphore_waits", "semaphore_waits_by_engine", "Semaphore waits",
				true },
	[GS_CONTEXT_SWITCH] = { "context_switches", "context_switches_by_engine",
				"Context switches", true },
	[GS_PAGE_FLIP] = { "page_flips", "page_flips_by_plane", "Page flips", false },
};

void gs_write_row_occurrences(struct gs_writer *writer, const struct gs_occurrences *occurrences)
{
	for (unsigned kind = 0; kind < GS_OCCURRENCES; kind++)
		if (kinds[kind].has_owner)
			gs_write_number(writer, kinds[kind].field,
					gs_occurrences_of(occurrences, kind));
}

void gs_write_device_occurrences(struct gs_writer *writer,
				 const struct gs_placed_occurrences *occurrences)
{
	for (unsigned kind = 0; kind < GS_OCCURRENCES; kind++) {
		gs_write_number(writer, kinds[kind].field,
				gs_occurrences_of(&occurrences->all, kind));
		/* CSV's columns are fixed before any place is known. */
		if (writer->syntax != GS_JSON)
			continue;
		gs_write_object(writer, kinds[kind].places_field);
		for (unsigned i = 0; i < occurrences->place_count; i++)
			if (occurrences->places[i].kind == kind)
				gs_write_number(writer, occurrences->places[i].name,
						occurrences->places[i].count);
		gs_write_end(writer);
	}
}

void gs_print_occurrences(FILE *file, const struct gs_placed_occurrences *occurrences)
{
	if (occurrences->all.known)
		fputc('\n', file);
	for (unsigned kind = 0; kind < GS_OCCURRENCES; kind++) {
		const uint64_t count = gs_occurrences_of(&occurrences->all, kind);
		bool any_place = false;

		if (count == GS_UNKNOWN)
			continue;
		fprintf(file, "%s: %" PRIu64, kinds[kind].title, count);
		for (unsigned i = 0; i < occurrences->place_count; i++) {
			if (occurrences->places[i].kind != kind)
				continue;
			fprintf(file, "%s%" PRIu64 " on %s", any_place ? ", " : " (",
				occurrences->places[i].count,
				gs_inert(occurrences->places[i].name).text);
			any_place = true;
		}
		fputs(any_place ? ")\n" : "\n", file);
	}
}
