/* When each context had a group on a CSF slot: an upper bound on when it was busy. */
#include "kbase/csf.h"

static void note_residency(struct gs_csf_decoder *self, struct gs_csf_slot *slot)
{
	gs_csf_keep_recent(self, slot->context);
	gs_stretches_add(&slot->context->resident,
			 (struct gs_interval){ slot->since_ns, self->timeline->now_ns });
	slot->since_ns = self->timeline->now_ns;
}

void gs_csf_note_residents(struct gs_csf_decoder *self)
{
	for (struct gs_csf_slot *slot = self->slots; slot < self->slots + GS_KBASE_GROUP_SLOTS;
	     slot++)
		if (slot->context && slot->state == GS_CSF_AWAKE)
			note_residency(self, slot);
}

void gs_csf_group_changed(struct gs_csf_decoder *self, struct gs_csf_context *context,
			  const struct gs_event *event)
{
	const uint64_t index = gs_event_number(event, GS_KBASE_SLOT),
		       group = gs_event_number(event, GS_KBASE_GROUP);
	const unsigned what = event->type->id;
	struct gs_csf_slot *slot;

	if (index >= GS_KBASE_GROUP_SLOTS)
		return;
	slot = &self->slots[index];
	/* One that was not seen to come may have been awake ever since the slot's last event. */
	if (slot->context != context || slot->group != group || what == GS_KBASE_ON_SLOT) {
		const bool idle_until_now = what == GS_KBASE_ON_SLOT || what == GS_KBASE_KICKED ||
					    what == GS_KBASE_FOUND_IDLE;

		*slot = (struct gs_csf_slot){ context, group,
					      idle_until_now ? GS_CSF_IDLE : GS_CSF_AWAKE,
					      gs_max(slot->since_ns, self->timeline->start_ns) };
	}
	if (slot->state == GS_CSF_STOPPED)
		return;
	/* These two show that a doorbell has woken it at some time since it went idle. */
	if (slot->state == GS_CSF_AWAKE || what == GS_KBASE_WENT_IDLE || what == GS_KBASE_RUNNABLE)
		note_residency(self, slot);
	slot->since_ns = self->timeline->now_ns;
	if (what == GS_KBASE_OFF_SLOT)
		slot->state = GS_CSF_STOPPED;
	else if (what == GS_KBASE_WENT_IDLE || what == GS_KBASE_FOUND_IDLE)
		slot->state = GS_CSF_IDLE;
	else
		slot->state = GS_CSF_AWAKE;
}

void gs_csf_report_residency(struct gs_csf_decoder *self, struct gs_csf_context *context, bool last)
{
	const uint64_t due_ns =
		gs_less(self->timeline->now_ns, last ? 0 : GS_KBASE_RESIDENCY_HOLD_NS);

	GS_FOR_EACH(stretch, &context->resident) {
		const struct gs_interval piece = { gs_max(stretch->start_ns,
							  context->residency_reported_ns),
						   gs_min(stretch->end_ns, due_ns) };

		if (stretch->end_ns > due_ns &&
		    due_ns < piece.start_ns + GS_KBASE_RESIDENCY_PIECE_NS)
			break;
		gs_add_interval(
			self->timeline, context->context, piece, GS_UNKNOWN,
			(struct gs_span){ .timing = GS_UPPER_BOUND, .basis = GS_BASIS_RESIDENCY });
		context->residency_reported_ns =
			gs_max(context->residency_reported_ns, piece.end_ns);
	}
	gs_stretches_drop_before(&context->resident, context->residency_reported_ns);
}

/* Text gives no process's uid, which matters only if several have had work. */
static uint64_t weight_of(const struct gs_csf_decoder *self, const struct gs_csf_context *context,
			  uint32_t period_uid, struct gs_interval window, struct gs_interval *hull)
{
	const uint32_t uid = context->context->owner.process->uid;

	if (uid == GS_UNKNOWN_ID ? gs_work_period_uids(self->decoding) > 1 : uid != period_uid)
		return 0;
	window.end_ns = gs_min(window.end_ns, context->told_activity_ns);
	return gs_stretches_within(&context->resident, window, hull);
}

/* False if none of the uid's contexts was on a slot in the window. */
static bool share_within(struct gs_csf_decoder *self, const struct gs_work_period *period,
			 struct gs_interval window)
{
	struct gs_span how = { .basis = GS_BASIS_WORK_PERIOD };
	uint64_t weights = 0, left_ns = period->active_ns;

	GS_FOR_EACH(context, &self->recent)
		weights += weight_of(self, *context, period->uid, window, NULL);
	GS_FOR_EACH(context, &self->recent) {
		struct gs_interval hull;
		const uint64_t weight = weight_of(self, *context, period->uid, window, &hull);
		uint64_t share_ns;

		if (!weight)
			continue;
		how.timing = how.timing || weight < weights ? GS_INFERRED : GS_HARDWARE;
		share_ns = (uint64_t)((double)left_ns * ((double)weight / (double)weights));
		left_ns = gs_less(left_ns, share_ns);
		weights -= weight;
		gs_add_interval(self->timeline, (*context)->context,
				share_ns > gs_overlap_ns(hull, period->time) ? period->time : hull,
				share_ns, how);
	}
	return how.timing;
}

void gs_csf_share_by_residency(struct gs_csf_decoder *self, const struct gs_work_period *period)
{
	const struct gs_interval around = { gs_less(period->time.start_ns, GS_RAW_CLOCK_SLACK_NS),
					    period->time.end_ns + GS_RAW_CLOCK_SLACK_NS };

	gs_csf_note_residents(self);
	if (share_within(self, period, period->time) || share_within(self, period, around))
		return;
	gs_add_interval(self->timeline,
			gs_uid_context(self->decoding, self->gpu->device, period->uid),
			period->time, period->active_ns,
			(struct gs_span){ .timing = GS_HARDWARE, .basis = GS_BASIS_WORK_PERIOD });
}
