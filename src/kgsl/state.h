/* What kgsl's decoder remembers, shared between its files. */
#ifndef GS_KGSL_STATE_H
#define GS_KGSL_STATE_H

#include "kgsl/kgsl.h"

#define GS_KGSL_RECENT_RUNS 1024
#define GS_KGSL_UNMATCHED_LINES 64
#define GS_KGSL_RECENT_JOBS 8

/* When the GPU began a batch and finished it, in ticks. */
struct gs_kgsl_run {
	uint64_t start, retire;
	uint64_t reported_ns;
};

/* One of the things that a sync object waits for. */
struct gs_kgsl_point {
	uint64_t key;
	uint64_t sync;	 /* which of its context's sync objects */
	uint64_t met_ns; /* GS_UNKNOWN until then */
	struct gs_job_name job;
};

/* The present holder of a context id. */
struct gs_kgsl_context {
	struct gs_hash_node node;
	TAILQ_ENTRY(gs_kgsl_context) link;
	struct gs_context *context;
	TAILQ_HEAD(gs_kgsl_batches, gs_kgsl_batch) batches;
	uint64_t first_timestamp, last_timestamp; /* of what was queued; GS_UNKNOWN at first */
	bool troubled; /* it has faulted or is closing, so its batches need not retire */
	/* Sync objects queued, and how many of those are known to be over. */
	uint64_t syncs, syncs_passed;
	GS_VECTOR(struct gs_kgsl_point) points; /* of those not yet passed */
	struct gs_kgsl_point early;		/* met, just before it was added */
	struct gs_kgsl_point last_met;		/* of those passed */
	uint64_t passed_ns;			/* when a batch was last dispatched */
	uint64_t unsure_until_ns;		/* some were met by then, at no known time */
	struct gs_kgsl_recent_job {
		uint64_t timestamp, id;
	} recent_jobs[GS_KGSL_RECENT_JOBS];
	uint64_t retired_count;
};

struct gs_kgsl_batch {
	struct gs_job_watch watch;
	struct gs_kgsl_decoder *decoder;
	struct gs_kgsl_context *context; /* NULL once it has retired */
	struct gs_job *job;
	TAILQ_ENTRY(gs_kgsl_batch) context_link, submitted_link, profiled_link;
	uint32_t context_id;
	uint64_t syncs_before;
	uint64_t ring;
	bool faulted;
	bool may_hide_run; /* one that can have preempted it lost its retired event */
	/* A reading of the GPU's clock and ours from its latest submission; no ticks on a3xx. */
	uint64_t anchor_ticks, anchor_ns;

	bool profiled;	   /* it is in the decoder's list of that name */
	uint64_t position; /* how far the ring's timestamp must at least have come */
	bool has_run, preempted;
	struct gs_kgsl_run run;
};

/* A line from the profiler that has not found its batch yet. */
struct gs_kgsl_line {
	uint32_t context_id;
	struct gs_kgsl_run run;
	uint64_t *values;
};

struct gs_kgsl_decoder {
	struct gs_decoder decoder;
	struct gs_decoding *decoding;
	struct gs_timeline *timeline;
	const struct gs_gpu *gpu;
	struct gs_hash contexts_by_id;
	TAILQ_HEAD(, gs_kgsl_context) contexts;
	TAILQ_HEAD(, gs_kgsl_batch) submitted; /* and not retired */
	uint64_t submitted_count;
	uint64_t sync_ticks, sync_ns;
	uint64_t latest_anchor_ticks, latest_anchor_ns;
	struct gs_kgsl_run recent_runs[GS_KGSL_RECENT_RUNS]; /* on the 3d engine */
	uint64_t run_count;

	/* The join with the profiler's lines. */
	TAILQ_HEAD(, gs_kgsl_batch) profiled;
	bool profiler_is_on;
	uint64_t submissions, last_context_id;
	struct gs_kgsl_line unmatched[GS_KGSL_UNMATCHED_LINES];
	uint64_t line_count;
	uint32_t last_ring_timestamp;
	uint64_t earliest_position, latest_position; /* that the last line can have had */
};

/* decoder.c. If the id has no holder, the first gives NULL and the second a new context. */
struct gs_kgsl_context *gs_kgsl_find_context(const struct gs_kgsl_decoder *self, uint64_t id);
struct gs_kgsl_context *gs_kgsl_context_for(struct gs_kgsl_decoder *self, uint64_t id);
void gs_kgsl_end_context(struct gs_kgsl_decoder *self, struct gs_kgsl_context *context);

/* readiness.c: when the sync objects ahead of a batch were met. */
void gs_kgsl_note_point(struct gs_kgsl_decoder *self, struct gs_kgsl_context *context,
			const struct gs_event *event);
void gs_kgsl_pass_syncs(const struct gs_kgsl_decoder *self, struct gs_kgsl_batch *batch);

/* spans.c: gives the timeline the stretches of the batch's run. Returns when it ended. */
uint64_t gs_kgsl_add_spans(struct gs_kgsl_decoder *self, struct gs_kgsl_batch *batch,
			   uint64_t active_ticks);
void gs_kgsl_remember_run(struct gs_kgsl_decoder *self, struct gs_kgsl_run run);

/* join.c: gives a batch that has just retired its line from the profiler, if that came first. */
void gs_kgsl_claim_line(struct gs_kgsl_decoder *self, struct gs_kgsl_batch *batch);

#endif
