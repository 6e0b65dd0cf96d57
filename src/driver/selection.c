#include "driver/selection.h"

#include <ctype.h>
#include <string.h>

#define NAME_BYTES sizeof(((struct gs_counter *)NULL)->name)
#define MOST_SUGGESTIONS 5

static const struct gs_counter *find_counter(const gs_counter_list *counters, const char *name)
{
	GS_FOR_EACH(counter, counters)
		if (!strcasecmp(counter->name, name))
			return counter;
	return NULL;
}

static void add_once(gs_counter_list *selected, const struct gs_counter *counter)
{
	if (counter && !find_counter(selected, counter->name))
		GS_PUSH(selected, *counter);
}

static uint64_t edit_distance(const char *typed, const char *name)
{
	const size_t length = strlen(name);
	uint64_t row[NAME_BYTES] = { 0 };

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		uint64_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			const uint64_t replaced =
				diagonal + (toupper((unsigned char)*typed) != name[j - 1]);

			diagonal = row[j];
			row[j] = gs_min(replaced, gs_min(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static int fail_unknown(const gs_counter_list *known, const char *typed, struct gs_error *error)
{
	const uint64_t furthest = 1 + strlen(typed) / 4;
	char near[MOST_SUGGESTIONS * (NAME_BYTES + 2)] = "";
	unsigned found = 0;

	for (uint64_t distance = 1; distance <= furthest; distance++) {
		GS_FOR_EACH(counter, known) {
			uint64_t apart = edit_distance(typed, counter->name);

			if (typed[0] && strcasestr(counter->name, typed))
				apart = gs_min(apart, furthest);
			if (apart == distance && found++ < MOST_SUGGESTIONS)
				gs_append(near, sizeof(near), "%s%s", near[0] ? ", " : "",
					  counter->name);
		}
	}
	return gs_fail_usage(
		error, "this GPU has no counter named '%s'.%s%s%s `gpusnoop list` shows them all",
		typed, found ? " Did you mean " : "", near, found ? "?" : "");
}

/* What a session's devices offer. */
struct offer {
	const struct gs_session *session;
	gs_counter_list known;
	bool limited_slots, recorded_only;
};

static bool parse_counter(const struct gs_device_facts *facts, const char *text,
			  struct gs_counter *counter)
{
	const struct gs_driver *driver = gs_driver_named(facts->driver);

	return driver && driver->parse_counter && driver->parse_counter(facts, text, counter);
}

static int select_named(const struct offer *offer, const char *item, gs_counter_list *selected,
			struct gs_error *error)
{
	const struct gs_counter *counter = find_counter(&offer->known, item);
	struct gs_counter parsed;

	for (size_t i = 0; !counter && i < offer->session->device_count; i++)
		if (parse_counter(&offer->session->devices[i], item, &parsed))
			counter = offer->recorded_only ? find_counter(&offer->known, parsed.name) :
							 &parsed;
	if (!counter && offer->recorded_only)
		return gs_fail_usage(error, "'%s' was not recorded; these were: %s", item,
				     offer->session->counters);
	if (!counter)
		return fail_unknown(&offer->known, item, error);
	add_once(selected, counter);
	return 0;
}

static int select_item(const struct offer *offer, const char *item, gs_counter_list *selected,
		       struct gs_error *error)
{
	const bool all = !strcasecmp(item, "all");
	bool any = false;

	if (!all && strcasecmp(item, "default") != 0)
		return select_named(offer, item, selected, error);
	if (all && offer->limited_slots && !offer->recorded_only)
		return gs_fail_usage(
			error,
			"this GPU counts only a few things at once: name them, or use -e default. "
			"`gpusnoop list` shows each group's slots");
	GS_FOR_EACH(counter, &offer->known) {
		if (all || counter->meaning[0]) {
			add_once(selected, counter);
			any = true;
		}
	}
	return any ? 0 :
		     gs_fail(error, "there is no default set of counters here: name them, as "
				    "GROUP:COUNTABLE "
				    "if the GPU has no table, or run without -e");
}

static char *join_names(const gs_counter_list *counters)
{
	const size_t size = counters->count * NAME_BYTES + 1;
	char *names = GS_NEW_ARRAY(char, size);

	GS_FOR_EACH(counter, counters)
		gs_append(names, size, "%s%s", names[0] ? "," : "", counter->name);
	return names;
}

/* One GPU with counters is enough. */
static int gather_offer(struct offer *offer, struct gs_error *error)
{
	const struct gs_session *session = offer->session;
	int result = gs_fail(error, "none of these GPUs has counters: run without -e");

	for (size_t i = 0; i < session->device_count; i++) {
		const struct gs_driver *driver = gs_driver_named(session->devices[i].driver);

		if (driver && driver->list_groups) {
			offer->limited_slots = true;
			offer->recorded_only = session->counters;
		}
		if (driver && driver->list_groups && session->counters) {
			gs_selected_counters(session, &session->devices[i], &offer->known);
			result = 0;
		} else if (driver &&
			   !driver->list_counters(&session->devices[i], &offer->known, error)) {
			result = 0;
		}
	}
	return result;
}

int gs_select_counters(struct gs_session *session, const char *request, struct gs_error *error)
{
	struct offer offer = { .session = session };
	gs_counter_list selected = { 0 };
	char *items = gs_allocated(strdup(request)), *rest = items;
	int result = gather_offer(&offer, error);

	while (!result && rest) {
		const char *item = strsep(&rest, ",");

		result = select_item(&offer, item + strspn(item, " "), &selected, error);
	}
	if (!result) {
		free(session->counters);
		session->counters = join_names(&selected);
	}
	free(items);
	free(offer.known.items);
	free(selected.items);
	return result;
}

void gs_selected_counters(const struct gs_session *session, const struct gs_device_facts *facts,
			  gs_counter_list *selected)
{
	const struct gs_driver *driver = gs_driver_named(facts->driver);
	gs_counter_list known = { 0 };
	struct gs_error has_none;
	char *names;

	if (!session->counters || !driver || driver->list_counters(facts, &known, &has_none))
		return;
	names = gs_allocated(strdup(session->counters));
	for (char *rest = names; rest;) {
		const char *name = strsep(&rest, ",");
		struct gs_counter parsed;

		add_once(selected, find_counter(&known, name)		       ?:
					   parse_counter(facts, name, &parsed) ? &parsed :
										 NULL);
	}
	free(names);
	free(known.items);
}

/* No driver lists a metric yet. */
void gs_selected_metrics(const struct gs_session *session, const struct gs_device_facts *facts,
			 gs_metric_list *selected)
{
	(void)session, (void)facts, (void)selected;
}
