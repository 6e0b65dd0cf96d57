#include "cli/verdict.h"

#include <inttypes.h>

#include "cli/messages.h"

static const char *what_was_lost(const struct gs_pipeline *pipeline, bool cut_short)
{
	if (pipeline->report.lost_events || pipeline->timeline.loss_until_ns)
		return "events were lost";
	if (pipeline->report.damaged_chunks)
		return "the capture is damaged";
	return cut_short ? "the file is cut short" : NULL;
}

static bool has_unread_counters(const struct gs_model *model)
{
	for (unsigned i = 0; i < model->device_count; i++)
		if (model->devices[i].unread_ns)
			return true;
	return false;
}

static const char *fault_in_counters(const struct gs_model *model)
{
	bool any = false;

	for (unsigned i = 0; i < model->device_count; i++) {
		if (model->devices[i].counters.count && !model->devices[i].totals)
			return "the counters were never read";
		any |= model->devices[i].counters.count > 0;
	}
	if (!any)
		return "there are no counters; record with -e";
	return has_unread_counters(model) ? "the counters were out of action for a time" : NULL;
}

bool gs_has_loss(const struct gs_pipeline *pipeline, bool cut_short)
{
	return what_was_lost(pipeline, cut_short) || has_unread_counters(&pipeline->model);
}

static bool meets(const char *requirement, const char *fault, const char *path)
{
	if (fault)
		gs_say("--require %s is not met%s%s: %s", requirement, path ? " by " : "",
		       path ?: "", fault);
	return !fault;
}

bool gs_meets_requirements(const struct gs_options *options, const struct gs_pipeline *pipeline,
			   bool cut_short, const char *path)
{
	bool met = true;

	if (options->required & GS_REQUIRE_COUNTERS)
		met &= meets("counters", fault_in_counters(&pipeline->model), path);
	if (options->required & GS_REQUIRE_NO_LOSS)
		met &= meets("no-loss", what_was_lost(pipeline, cut_short), path);
	return met;
}

bool gs_passes_gates(const gs_gate_list *gates)
{
	bool passed = true;

	GS_FOR_EACH(gate, gates) {
		const char *text = gate->expression->text;

		passed &= !gs_gate_failed(gate);
		if (!gate->chosen_records)
			gs_say("--fail-if '%s' fails: it matches no %s record", text,
			       gs_subject_name(gate->subject));
		for (size_t i = 0; i < gs_min(gate->failed_records, GS_MOST_EXAMPLES); i++)
			gs_say("--fail-if '%s' fails: %s", text, gate->examples[i]);
		if (gate->failed_records > GS_MOST_EXAMPLES)
			gs_say("--fail-if '%s' fails for %" PRIu64 " more", text,
			       gate->failed_records - GS_MOST_EXAMPLES);
	}
	return passed;
}
