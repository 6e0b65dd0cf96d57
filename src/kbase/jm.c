/* Turns a job manager's atoms into jobs. What each slot ran is worked out in kbase_slots.h. */
#include <inttypes.h>
#include <string.h>

#include "kbase/kbase.h"
#include "kbase_slots.h"

/* Of the newest, for the atom that only gator's event named. */
#define MOST_CONTEXTS_SEARCHED 256

struct context {
	struct gs_hash_node node;
	LIST_ENTRY(context) link;
	struct gs_context *context;
	LIST_HEAD(, atom) atoms;
	uint32_t pid; /* as an event named it; 0 if none has */
};

struct atom {
	struct gs_job_watch watch;
	struct gs_hash_node node;
	LIST_ENTRY(atom) link;
	struct jm_decoder *decoder;
	struct context *context;
	struct gs_job *job;
	bool missed; /* it may have been written to a slot unseen */
};

struct jm_decoder {
	struct gs_decoder decoder;
	struct gs_decoding *decoding;
	struct gs_timeline *timeline;
	const struct gs_gpu *gpu;
	struct gs_hash contexts_by_id, atoms_by_key;
	LIST_HEAD(, context) contexts;
	struct gs_kbase_slot slots[GS_KBASE_JOB_SLOTS];
	uint64_t done_ns[GS_KBASE_JOB_SLOTS]; /* of each slot's latest JOB_DONE */
	uint64_t slots_cleared_ns;
	enum gs_kbase_numbering numbering;
	uint64_t closing_context;
	/*
	 * Each gator START or STOP comes just before sysgraph_gpu's word on the same thing. So the
	 * latest waits here: to name the owner, or to show that gator's events are all there is.
	 */
	enum { UNDECIDED, BY_SYSGRAPH, BY_GATOR } source;
	struct gs_event gator;
	uint64_t gator_ns; /* 0 if none waits */
};

static struct context *find_context(const struct jm_decoder *self, uint64_t id)
{
	return GS_HASH_FIND(&self->contexts_by_id, id, struct context, node);
}

static struct context *context_for(struct jm_decoder *self, uint64_t id)
{
	struct context *context = find_context(self, id);

	if (context)
		return context;
	context = GS_NEW(struct context);
	context->context = gs_model_add_context(self->timeline->model, self->gpu->device);
	context->context->scope = id & GS_KBASE_BY_THREAD ? GS_SCOPE_THREAD : GS_SCOPE_CONTEXT;
	snprintf(context->context->driver_id, sizeof(context->context->driver_id), "%" PRIu32,
		 (uint32_t)id);
	LIST_INSERT_HEAD(&self->contexts, context, link);
	gs_hash_put(&self->contexts_by_id, &context->node, id);
	return context;
}

static struct atom *find_atom(const struct jm_decoder *self, uint64_t key)
{
	return GS_HASH_FIND(&self->atoms_by_key, key, struct atom, node);
}

static void forget_atom(struct gs_job_watch *watch)
{
	struct atom *atom = GS_CONTAINER_OF(watch, struct atom, watch);

	gs_hash_remove(&atom->decoder->atoms_by_key, &atom->node);
	LIST_REMOVE(atom, link);
	free(atom);
}

static struct atom *open_atom(struct jm_decoder *self, uint64_t key)
{
	struct atom *atom = GS_NEW(struct atom);

	atom->watch.closed = forget_atom;
	atom->decoder = self;
	atom->context = context_for(self, GS_KBASE_CONTEXT_OF(key));
	atom->job = gs_timeline_open(self->timeline, self->gpu->device, atom->context->context,
				     &atom->watch);
	atom->job->seqno = key & UINT8_MAX;
	LIST_INSERT_HEAD(&atom->context->atoms, atom, link);
	gs_hash_put(&self->atoms_by_key, &atom->node, key);
	return atom;
}

static bool was_written(const struct atom *atom)
{
	return atom->job->dispatch_ns != GS_UNKNOWN;
}

/* For an atom that is over without having completed on a slot. */
static void cancel_atom(struct jm_decoder *self, struct atom *atom)
{
	if (gs_timeline_lost_since(self->timeline, atom->job->opened_ns))
		gs_timeline_give_up(self->timeline, atom->job);
	else
		gs_timeline_close(self->timeline, atom->job, GS_CANCELLED, self->timeline->now_ns);
}

static void end_context(struct jm_decoder *self, struct context *context)
{
	if (!context)
		return;
	for (struct atom *atom = LIST_FIRST(&context->atoms), *next; atom; atom = next) {
		next = LIST_NEXT(atom, link);
		cancel_atom(self, atom);
	}
	gs_hash_remove(&self->contexts_by_id, &context->node);
	LIST_REMOVE(context, link);
	free(context);
}

/* Text may show only the thread that submits, while another event names its process. */
static void place_in_process(struct gs_model *model, struct gs_owner *owner, uint32_t pid)
{
	struct gs_task task = { .tid = owner->tid, .uid = GS_UNKNOWN_ID };

	if (!pid || !owner->process || owner->process->pid != GS_UNKNOWN_ID)
		return;
	memcpy(task.comm, owner->thread, sizeof(task.comm));
	*owner = gs_kbase_owner(model, pid, task.tid, &task);
}

static void name_creator(struct jm_decoder *self, uint64_t id, uint64_t pid, uint64_t tid,
			 const struct gs_task *task)
{
	struct gs_model *model = self->timeline->model;
	struct context *context = find_context(self, id);
	struct gs_owner *owner;
	struct atom *atom;

	if (!pid || pid >= GS_UNKNOWN_ID)
		return;
	if (context && context->pid && context->pid != pid)
		end_context(self, context);
	context = context_for(self, id);
	owner = &context->context->owner;
	if (!owner->process ||
	    (!owner->thread[0] && task && task->tid == owner->tid && task->comm[0]))
		*owner = gs_kbase_owner(model, (uint32_t)pid, (uint32_t)tid, task);
	if (task && task->pid == pid && task->uid != GS_UNKNOWN_ID)
		gs_model_process(model, task->pid)->uid = task->uid;
	if (context->pid)
		return;
	context->pid = (uint32_t)pid;
	place_in_process(model, owner, context->pid);
	LIST_FOREACH(atom, &context->atoms, link)
	place_in_process(model, &atom->job->owner, context->pid);
}

static void add_stretch(struct jm_decoder *self, int slot, const struct gs_kbase_news *news,
			uint64_t now_ns)
{
	const struct atom *atom = find_atom(self, news->ran.atom);
	struct gs_span span = { .device = self->gpu->device,
				.engine = slot,
				.start_ns = gs_max(news->start_ns, self->timeline->start_ns),
				.end_ns = now_ns };

	if (atom && !gs_timeline_lost_since(self->timeline, news->ran.written_ns)) {
		span.timing = news->left_earlier ? GS_UPPER_BOUND : GS_INFERRED;
		span.earliest_ns = news->ran.written_ns;
	}
	span.job = atom ? atom->job : NULL;
	span.context = atom ? atom->context->context : NULL;
	gs_timeline_span(self->timeline, span);
}

static enum gs_status status_of(const struct jm_decoder *self, const struct gs_kbase_news *news)
{
	if (news->status == GS_KBASE_UNTOLD)
		return GS_ENDED;
	if (news->status == GS_KBASE_TERMINATED &&
	    GS_KBASE_CONTEXT_OF(news->completed) == self->closing_context)
		return GS_CANCELLED;
	return news->status == GS_KBASE_DONE ? GS_OK : GS_FAULT;
}

static void complete_atom(struct jm_decoder *self, int slot, const struct gs_kbase_news *news,
			  uint64_t now_ns)
{
	struct atom *atom = find_atom(self, news->completed);
	/* Gator's STOP has nothing to open a job with. */
	const bool from_before =
		!atom && !(GS_KBASE_CONTEXT_OF(news->completed) & GS_KBASE_BY_THREAD);

	atom = from_before ? open_atom(self, news->completed) : atom;
	if (!atom)
		return;
	atom->job->tentative = false;
	atom->job->engine = slot;
	if (atom->missed) {
		gs_job_forget_time(atom->job);
		gs_timeline_give_up(self->timeline, atom->job);
	} else if (news->completed_on_slot && !from_before) {
		gs_timeline_close(self->timeline, atom->job, status_of(self, news), now_ns);
	} else if (from_before || gs_timeline_lost_since(self->timeline, atom->job->opened_ns)) {
		gs_timeline_retire(self->timeline, atom->job, status_of(self, news));
	} else { /* it passes through the slot unrun, as what it depends on has failed */
		cancel_atom(self, atom);
	}
}

static void take_news(struct jm_decoder *self, uint64_t slot, const struct gs_kbase_news *news,
		      uint64_t now_ns)
{
	if (news->ran.atom)
		add_stretch(self, (int)slot, news, now_ns);
	if (news->completed > GS_KBASE_UNSEEN_ATOM)
		complete_atom(self, (int)slot, news, now_ns);
}

/* A head that was written to an empty slot has run, so it cannot go without a stop. */
static void find_missed_stop(struct jm_decoder *self, uint64_t index, uint64_t key, uint64_t now_ns)
{
	struct gs_kbase_slot *slot = &self->slots[index];
	struct gs_kbase_news news = { .left_earlier = true };

	if (self->source != BY_SYSGRAPH || !slot->tells_stops || slot->promoted ||
	    (!slot->next.atom && slot->head.atom != key))
		return;
	self->timeline->inferred_losses++;
	gs_kbase_head_leaves(slot, now_ns, &news);
	take_news(self, index, &news, now_ns);
}

static void write_atom(struct jm_decoder *self, uint64_t slot, uint64_t key, uint32_t tid,
		       uint64_t now_ns)
{
	struct atom *atom = find_atom(self, key);
	struct gs_kbase_news news = { 0 };

	/* With no arrivals to go by, this may be a new atom of that number. */
	if (atom && self->source == BY_GATOR &&
	    gs_timeline_lost_since(self->timeline, atom->job->opened_ns)) {
		gs_timeline_give_up(self->timeline, atom->job);
		atom = NULL;
	}
	atom = atom ?: open_atom(self, key);
	atom->job->engine = (int)slot;
	gs_timeline_dispatch(self->timeline, atom->job, now_ns);
	find_missed_stop(self, slot, key, now_ns);
	gs_kbase_written(&self->slots[slot], key, tid, now_ns, &news);
	take_news(self, slot, &news, now_ns);
}

static void name_gator_creator(struct jm_decoder *self, uint64_t key, const struct gs_event *gator)
{
	name_creator(self, GS_KBASE_CONTEXT_OF(key), gs_event_number(gator, GS_KBASE_GATOR_PID),
		     gs_event_number(gator, GS_KBASE_GATOR_TID),
		     gator->has_task ? &gator->task : NULL);
}

static void follow_gator(struct jm_decoder *self, const struct gs_event *event, uint64_t now_ns)
{
	const uint64_t what = gs_event_number(event, GS_KBASE_GATOR_EVENT),
		       slot = GS_KBASE_GATOR_SLOT(what);
	const __u64 numbers[GS_KBASE_GATOR_NUMBERS] = {
		what, gs_event_number(event, GS_KBASE_GATOR_PID),
		gs_event_number(event, GS_KBASE_GATOR_TID),
		gs_event_number(event, GS_KBASE_GATOR_ATOM)
	};
	struct gs_kbase_news news = { 0 };

	if (GS_KBASE_GATOR_KIND(what) == GS_KBASE_START) {
		name_gator_creator(self, gs_kbase_gator_atom(numbers), event);
		write_atom(self, slot, gs_kbase_gator_atom(numbers),
			   gs_kbase_bystander(&event->task, numbers), now_ns);
	} else if (GS_KBASE_GATOR_KIND(what) == GS_KBASE_STOP) {
		gs_kbase_stopped(&self->slots[slot], event->task.tid, now_ns, &news);
	} else if (GS_KBASE_GATOR_KIND(what) == GS_KBASE_SOFT_STOP) {
		gs_kbase_soft_stopped(&self->slots[slot], now_ns, &news);
	}
	take_news(self, slot, &news, now_ns);
}

/* Call when something other than sysgraph_gpu has happened to a slot. */
static void decide_for_gator(struct jm_decoder *self)
{
	if (self->source != UNDECIDED || !self->gator_ns)
		return;
	self->source = BY_GATOR;
	follow_gator(self, &self->gator, self->gator_ns);
	self->gator_ns = 0;
}

/* Gator's event names the atom's number and its process, which may leave one choice. */
static void write_by_gator(struct jm_decoder *self, uint64_t slot, uint64_t now_ns)
{
	const uint64_t pid = gs_event_number(&self->gator, GS_KBASE_GATOR_PID),
		       number = gs_event_number(&self->gator, GS_KBASE_GATOR_ATOM);
	const struct context *context = LIST_FIRST(&self->contexts);
	struct atom *found = NULL;
	bool is_sure = true;

	for (unsigned i = 0; context && i < MOST_CONTEXTS_SEARCHED;
	     i++, context = LIST_NEXT(context, link)) {
		struct atom *atom = find_atom(self, GS_KBASE_KEY(context->node.key, number));

		if (!atom || (context->pid && context->pid != pid))
			continue;
		if (found) {
			found->missed = atom->missed = true;
			is_sure = false;
		}
		found = atom;
	}
	if (found && is_sure)
		write_atom(self, slot, found->node.key, GS_KBASE_NO_TID, now_ns);
}

static void complete_head(struct jm_decoder *self, uint64_t slot, uint64_t now_ns)
{
	struct gs_kbase_news news = { 0 };

	gs_kbase_stopped(&self->slots[slot], GS_KBASE_NO_TID, now_ns, &news);
	take_news(self, slot, &news, now_ns);
}

/* Call when sysgraph_gpu should have spoken by now of a waiting gator event. */
static void make_up_for_sysgraph(struct jm_decoder *self)
{
	const uint64_t what = gs_event_number(&self->gator, GS_KBASE_GATOR_EVENT),
		       time_ns = self->gator_ns;

	if (self->source != BY_SYSGRAPH || !time_ns)
		return;
	self->gator_ns = 0;
	if (gs_timeline_lost_since(self->timeline, time_ns))
		return;
	self->timeline->inferred_losses++;
	if (GS_KBASE_GATOR_KIND(what) == GS_KBASE_START)
		write_by_gator(self, GS_KBASE_GATOR_SLOT(what), time_ns);
	else if (GS_KBASE_GATOR_KIND(what) == GS_KBASE_STOP)
		complete_head(self, GS_KBASE_GATOR_SLOT(what), time_ns);
}

/* Likewise of a JOB_DONE, which an atom's completion follows at once. */
static void make_up_for_completion(struct jm_decoder *self, uint64_t slot)
{
	if (self->source != BY_SYSGRAPH || self->slots[slot].status != GS_KBASE_DONE)
		return;
	self->timeline->inferred_losses++;
	complete_head(self, slot, self->done_ns[slot]);
}

/* JOB_DONE comes only for an atom that has run. */
static void find_missed_write(struct jm_decoder *self, const struct gs_kbase_slot *slot,
			      uint64_t key)
{
	struct atom *atom = find_atom(self, key);

	if (!atom || slot->status != GS_KBASE_DONE || slot->head.atom == key ||
	    slot->next.atom == key ||
	    (slot->left == key && gs_kbase_just_left(slot, self->timeline->now_ns)) ||
	    gs_timeline_lost_since(self->timeline, atom->job->opened_ns))
		return;
	self->timeline->inferred_losses++;
	atom->missed = true;
}

static void on_gator(struct jm_decoder *self, const struct gs_event *event)
{
	const uint64_t what = gs_event_number(event, GS_KBASE_GATOR_EVENT);

	if (GS_KBASE_GATOR_SLOT(what) >= GS_KBASE_JOB_SLOTS)
		return;
	self->slots[GS_KBASE_GATOR_SLOT(what)].tells_stops = true;
	decide_for_gator(self);
	make_up_for_sysgraph(self);
	if (self->source == BY_GATOR || GS_KBASE_GATOR_KIND(what) == GS_KBASE_SOFT_STOP) {
		follow_gator(self, event, self->timeline->now_ns);
		return;
	}
	self->gator = *event;
	self->gator_ns = self->timeline->now_ns;
}

static uint64_t key_of(const struct gs_event *event)
{
	return GS_KBASE_KEY((uint32_t)gs_event_number(event, GS_KBASE_CONTEXT),
			    gs_event_number(event, GS_KBASE_ATOM));
}

static void clear_slots(struct jm_decoder *self)
{
	for (struct gs_kbase_slot *slot = self->slots; slot < self->slots + GS_KBASE_JOB_SLOTS;
	     slot++)
		*slot = (struct gs_kbase_slot){ .free_ns = slot->free_ns,
						.tells_stops = slot->tells_stops,
						.tells_empty = slot->tells_empty };
	self->slots_cleared_ns = self->timeline->now_ns;
}

static void on_sysgraph_gpu(struct jm_decoder *self, const struct gs_event *event)
{
	const uint64_t key = key_of(event), slot = gs_event_number(event, GS_KBASE_ATOM_SLOT),
		       now_ns = self->timeline->now_ns;
	const enum gs_kbase_message message =
		gs_kbase_message_of(&self->numbering, gs_event_number(event, GS_KBASE_MESSAGE),
				    true, find_atom(self, key));
	struct gs_kbase_news news = { 0 };

	if (slot >= GS_KBASE_JOB_SLOTS)
		return;
	if (self->source == BY_GATOR)
		clear_slots(self);
	self->source = BY_SYSGRAPH;
	if (message == GS_KBASE_SUBMITTED) {
		if (self->gator_ns && gs_event_number(&self->gator, GS_KBASE_GATOR_ATOM) ==
					      gs_event_number(event, GS_KBASE_ATOM))
			name_gator_creator(self, key, &self->gator);
		make_up_for_completion(self, slot);
		write_atom(self, slot, key, GS_KBASE_NO_TID, now_ns);
	} else if (message == GS_KBASE_COMPLETED) {
		find_missed_write(self, &self->slots[slot], key);
		gs_kbase_completed(&self->slots[slot], key, now_ns, &news);
	} else {
		gs_kbase_completed(&self->slots[slot], GS_KBASE_UNSEEN_ATOM, now_ns, &news);
		gs_timeline_unseen_job_left(self->timeline, self->gpu->device, (int)slot);
	}
	take_news(self, slot, &news, now_ns);
	self->gator_ns = 0;
}

static void on_arrival(struct jm_decoder *self, const struct gs_event *event)
{
	struct gs_owner owner = gs_model_owner(self->timeline->model, &event->task);
	struct atom *atom = find_atom(self, key_of(event));

	if (atom) {
		self->timeline->inferred_losses += was_written(atom);
		gs_timeline_give_up(self->timeline, atom->job);
	}
	atom = open_atom(self, key_of(event));
	place_in_process(self->timeline->model, &owner, atom->context->pid);
	if (!atom->context->context->owner.process || !atom->context->context->owner.thread[0])
		atom->context->context->owner = owner;
	atom->job->tentative = true;
	gs_timeline_submit(self->timeline, atom->job, owner);
}

/* A pure dependency is posted by the call that submits it; a cancelled atom, by a worker. */
static void on_atom_over(struct jm_decoder *self, struct atom *atom, const struct gs_event *event,
			 bool posted)
{
	if (was_written(atom) ||
	    (posted && self->source == BY_SYSGRAPH && event->task.tid != atom->job->owner.tid)) {
		atom->job->tentative = false;
		cancel_atom(self, atom);
	} else {
		gs_timeline_discard(self->timeline, atom->job);
	}
}

static void on_sysgraph(struct jm_decoder *self, const struct gs_event *event)
{
	const enum gs_kbase_message message = gs_kbase_message_of(
		&self->numbering, gs_event_number(event, GS_KBASE_MESSAGE), false, false);
	const uint64_t slot = gs_event_number(event, GS_KBASE_ATOM);
	struct atom *atom = message <= GS_KBASE_POSTED ? find_atom(self, key_of(event)) : NULL;
	struct gs_kbase_news news = { 0 };

	if (atom && was_written(atom) && message == GS_KBASE_POSTED) {
		const uint64_t its_slot = (uint64_t)atom->job->engine;
		const uint64_t key = atom->node.key;

		if (self->slots[its_slot].head.atom == key || self->slots[its_slot].left == key) {
			make_up_for_sysgraph(self);
			make_up_for_completion(self, its_slot);
		}
		atom = find_atom(self, key);
	}
	if (message == GS_KBASE_ARRIVED) {
		on_arrival(self, event);
	} else if (atom) {
		on_atom_over(self, atom, event, message == GS_KBASE_POSTED);
	} else if (message == GS_KBASE_SLOT_EMPTY && slot < GS_KBASE_JOB_SLOTS) {
		make_up_for_sysgraph(self);
		gs_kbase_emptied(&self->slots[slot], self->timeline->now_ns, &news);
		take_news(self, slot, &news, self->timeline->now_ns);
	}
}

static void on_job_done(struct jm_decoder *self, const struct gs_event *event)
{
	const uint64_t slot = gs_event_number(event, GS_KBASE_SLOT),
		       id = gs_event_number(event, GS_KBASE_CONTEXT);
	struct gs_kbase_news news = { 0 };

	if (slot >= GS_KBASE_JOB_SLOTS)
		return;
	decide_for_gator(self);
	make_up_for_sysgraph(self);
	make_up_for_completion(self, slot);
	self->done_ns[slot] = self->timeline->now_ns;
	if (id < GS_KBASE_BY_THREAD)
		name_creator(self, id, gs_event_number(event, GS_KBASE_PID), GS_UNKNOWN_ID, NULL);
	gs_kbase_job_done(&self->slots[slot], (uint32_t)gs_event_number(event, GS_KBASE_STATUS),
			  self->timeline->now_ns, &news);
	take_news(self, slot, &news, self->timeline->now_ns);
}

static void on_power(struct jm_decoder *self, const struct gs_event *event)
{
	if (gs_event_number(event, GS_KBASE_CORE_TYPE) != GS_KBASE_L2_CORES ||
	    gs_event_number(event, GS_KBASE_CORES_ON))
		return;
	for (size_t i = 0; i < GS_KBASE_JOB_SLOTS; i++)
		gs_kbase_forget_atoms(&self->slots[i]);
}

static void decode(struct gs_decoder *decoder, const struct gs_event *event)
{
	struct jm_decoder *self = GS_CONTAINER_OF(decoder, struct jm_decoder, decoder);
	const uint64_t id = gs_event_number(event, GS_KBASE_CONTEXT);

	/* CSF kernels raise the last few events too, so they are no sign of a job manager. */
	if (!self->gpu && event->type->id < GS_KBASE_POWER)
		self->gpu = gs_kbase_find_gpu(self->decoding, false);
	if (!self->gpu)
		return;
	if (gs_timeline_lost_since(self->timeline, self->slots_cleared_ns))
		clear_slots(self);
	switch (event->type->id) {
	case GS_KBASE_JM_OWNER:
		name_creator(self, id, event->task.pid, event->task.tid, &event->task);
		break;
	case GS_KBASE_SYSGRAPH:
		on_sysgraph(self, event);
		break;
	case GS_KBASE_SYSGRAPH_GPU:
		on_sysgraph_gpu(self, event);
		break;
	case GS_KBASE_GATOR:
		on_gator(self, event);
		break;
	case GS_KBASE_JOB_DONE:
		on_job_done(self, event);
		break;
	case GS_KBASE_POWER:
		on_power(self, event);
		break;
	case GS_KBASE_CLOSING:
		self->closing_context = id;
		break;
	default:
		end_context(self, find_context(self, id));
	}
}

static void advance(struct gs_decoder *decoder, bool last)
{
	if (last)
		decide_for_gator(GS_CONTAINER_OF(decoder, struct jm_decoder, decoder));
}

static void forget_stale(struct gs_decoder *decoder)
{
	struct jm_decoder *self = GS_CONTAINER_OF(decoder, struct jm_decoder, decoder);

	for (struct context *context = LIST_FIRST(&self->contexts), *next; context;
	     context = next) {
		next = LIST_NEXT(context, link);
		if (gs_context_is_stale(context->context))
			end_context(self, context);
	}
}

static void destroy(struct gs_decoder *decoder)
{
	struct jm_decoder *self = GS_CONTAINER_OF(decoder, struct jm_decoder, decoder);

	for (struct context *context = LIST_FIRST(&self->contexts), *next; context;
	     context = next) {
		next = LIST_NEXT(context, link);
		free(context);
	}
	gs_hash_free(&self->contexts_by_id);
	gs_hash_free(&self->atoms_by_key);
	free(self);
}

struct gs_decoder *gs_kbase_create_jm_decoder(struct gs_decoding *decoding)
{
	struct jm_decoder *self = GS_NEW(struct jm_decoder);

	self->decoder = (struct gs_decoder){
		.decode = decode, .destroy = destroy, .forget = forget_stale, .advance = advance
	};
	self->decoding = decoding;
	self->timeline = decoding->timeline;
	self->closing_context = GS_UNKNOWN;
	return &self->decoder;
}
