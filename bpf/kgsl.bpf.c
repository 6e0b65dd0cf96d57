/* kgsl, in every layout, with BTF or without. Only create and queued run in the owner's task. */
#include "kgsl.h"
#include "common.h"
#include "kgsl_events.h"
#include "kgsl_readiness.h"

RECORD_TYPE(queued_record, GS_KGSL_QUEUED_NUMBERS, 0);
RECORD_TYPE(submitted_record, GS_KGSL_SUBMITTED_NUMBERS, 0);
RECORD_TYPE(retired_record, GS_KGSL_RETIRED_NUMBERS, 0);
RECORD_TYPE(short_record, GS_KGSL_CREATE_NUMBERS, 0);

#define BEGIN_KGSL_RECORD(type, name, event) \
	BEGIN_RECORD(type, name, GS_FAMILY_KGSL, event, KEEP_EVENT)

#define COPY_BATCH(record, trace)                                        \
	do {                                                             \
		COPY_FIELD(record, GS_KGSL_CONTEXT, trace, id);          \
		COPY_FIELD(record, GS_KGSL_TIMESTAMP, trace, timestamp); \
	} while (0)

enum gs_batch_stage { BATCH_QUEUED, BATCH_SUBMITTED };

/* By context id: how often it has been reused. */
LRU_MAP(gs_generations, __u32, __u32, 4096);
LRU_MAP(gs_batches, struct gs_job_key, enum gs_batch_stage, 16384);

/* The driver submits and retires under a lock, so these need none. */
__u64 sync_ticks, sync_ns, last_retire_ticks, last_retire_ns;

static __always_inline __u32 generation_of(__u32 context)
{
	const __u32 *generation = bpf_map_lookup_elem(&gs_generations, &context);

	return generation ? *generation : 0;
}

static __always_inline struct gs_context_key context_key(__u32 context)
{
	return (struct gs_context_key){ context, GS_FAMILY_KGSL, generation_of(context) };
}

static __always_inline struct gs_job_key batch_key(const __u64 *numbers)
{
	return (struct gs_job_key){ context_key(numbers[GS_KGSL_CONTEXT]),
				    (__u32)numbers[GS_KGSL_TIMESTAMP] };
}

static __always_inline void claim(struct gs_control *control, struct gs_record *head,
				  struct gs_context_account *account)
{
	stamp_task(head);
	if (!account || account->pid != head->task.pid)
		introduce_owner(control, head, account, bpf_core_type_exists(struct task_struct));
}

static __always_inline void count_batch(struct gs_control *control, const struct gs_record *head,
					struct gs_context_account *account,
					const struct gs_job_key *key, enum gs_batch_stage stage)
{
	if (account && !bpf_map_update_elem(&gs_batches, key, &stage, BPF_NOEXIST))
		account_submit(control, account, key, head->time_ns);
}

SEC("tp/kgsl/adreno_cmdbatch_queued")
int gs_kgsl_queued(const struct trace_event_raw_adreno_cmdbatch_queued *trace)
{
	BEGIN_KGSL_RECORD(queued_record, record, GS_KGSL_QUEUED);
	struct gs_context_account *account;
	struct gs_job_key key;

	COPY_BATCH(&record, trace);
	COPY_FIELD(&record, GS_KGSL_FLAGS, trace, flags);
	COPY_FIELD(&record, GS_KGSL_QUEUED_PRIORITY, trace, prio);
	key = batch_key(record.number);
	account = account_for(control, &key.context, true);
	claim(control, &record.head, account);
	/* Markers and sync objects count only if they reach the GPU. */
	if (key.job && !(record.number[GS_KGSL_FLAGS] & GS_KGSL_MARKER))
		count_batch(control, &record.head, account, &key, BATCH_QUEUED);
	SEND(control, &record);
	return KEEP_EVENT;
}

/* A clock sample for the submitted event that follows, which comes late and has the same ticks. */
SEC("tp/kgsl/adreno_cmdbatch_sync")
int gs_kgsl_sync(const struct trace_event_raw_adreno_cmdbatch_sync *trace)
{
	sync_ns = bpf_ktime_get_ns();
	sync_ticks = READ_FIELD(trace, ticks);
	return KEEP_EVENT;
}

SEC("tp/kgsl/adreno_cmdbatch_submitted")
int gs_kgsl_submit(const struct trace_event_raw_adreno_cmdbatch_submitted *trace)
{
	BEGIN_KGSL_RECORD(submitted_record, record, GS_KGSL_SUBMITTED);
	enum gs_batch_stage *stage;
	struct gs_job_key key;

	COPY_BATCH(&record, trace);
	COPY_FIELD(&record, GS_KGSL_RING, trace, rb_id);
	COPY_FIELD(&record, GS_KGSL_TICKS, trace, ticks);
	if (sync_ticks && sync_ticks == record.number[GS_KGSL_TICKS])
		record.head.time_ns = sync_ns;
	key = batch_key(record.number);
	stage = bpf_map_lookup_elem(&gs_batches, &key);
	if (stage) {
		*stage = BATCH_SUBMITTED;
	} else {
		count_batch(control, &record.head, account_for(control, &key.context, true), &key,
			    BATCH_SUBMITTED);
		/* A marker, or older than the trace: when it was queued is not known. */
		bpf_map_delete_elem(&gs_submit_times, &key);
	}
	SEND(control, &record);
	return KEEP_EVENT;
}

/* Without a true `active`, a batch's stamps take in the time for which it was preempted. */
static __always_inline void add_busy_time(struct gs_control *control,
					  struct gs_context_account *account,
					  const struct retired_record *record, bool overlapped)
{
	const __u64 *numbers = record->number;
	const __u64 span = (__u32)(numbers[GS_KGSL_RETIRE] - numbers[GS_KGSL_START]),
		    active = numbers[GS_KGSL_ACTIVE];
	const bool has_active = active && active < span;

	if (!(numbers[GS_KGSL_START] | numbers[GS_KGSL_RETIRE]) || (overlapped && !has_active))
		account->busy_valid = false;
	account_busy(control, account, GS_KGSL_TICKS_TO_NS(has_active ? active : span),
		     record->head.time_ns);
}

/* Whether another batch ended on the same engine while this one was under way. */
static __always_inline bool note_retirement(const struct retired_record *record)
{
	const __u64 *numbers = record->number;
	const bool overlapped =
		last_retire_ns + 60000000000ULL > record->head.time_ns && last_retire_ns &&
		GS_KGSL_TICKS_BETWEEN(numbers[GS_KGSL_START], last_retire_ticks) > 0 &&
		GS_KGSL_TICKS_BETWEEN(last_retire_ticks, numbers[GS_KGSL_RETIRE]) >= 0;

	if (numbers[GS_KGSL_RING] == GS_KGSL_LPAC_RING || !numbers[GS_KGSL_RETIRE])
		return false;
	last_retire_ticks = numbers[GS_KGSL_RETIRE];
	last_retire_ns = record->head.time_ns;
	return overlapped;
}

SEC("tp/kgsl/adreno_cmdbatch_retired")
int gs_kgsl_retired(const struct trace_event_raw_adreno_cmdbatch_retired *trace)
{
	BEGIN_KGSL_RECORD(retired_record, record, GS_KGSL_RETIRED);
	const bool by_cpu = (__u32)READ_FIELD(trace, inflight) == GS_KGSL_RETIRED_BY_CPU;
	struct gs_context_account *account;
	const enum gs_batch_stage *stage;
	struct gs_job_key key;
	bool overlapped;

	COPY_BATCH(&record, trace);
	COPY_FIELD(&record, GS_KGSL_RING, trace, rb_id);
	COPY_FIELD(&record, GS_KGSL_RECOVERY, trace, recovery);
	COPY_FIELD(&record, GS_KGSL_START, trace, start);
	COPY_FIELD(&record, GS_KGSL_RETIRE, trace, retire);
	COPY_FIELD(&record, GS_KGSL_ACTIVE, trace, active);
	if (by_cpu)
		SET_NUMBER(&record, GS_KGSL_IN_FLIGHT, GS_KGSL_RETIRED_BY_CPU);
	overlapped = note_retirement(&record);
	key = batch_key(record.number);
	stage = bpf_map_lookup_elem(&gs_batches, &key);
	account = bpf_map_lookup_elem(&gs_contexts, &key.context);
	if (stage && account) {
		account_leave(account);
		if (by_cpu) {
			__sync_fetch_and_add(&account->submitted, -1);
		} else if (*stage == BATCH_SUBMITTED) {
			account_retire(control, account, &key, record.head.time_ns);
			add_busy_time(control, account, &record, overlapped);
		}
		bpf_map_delete_elem(&gs_batches, &key);
	}
	SEND(control, &record);
	return KEEP_EVENT;
}

SEC("tp/kgsl/adreno_cmdbatch_fault")
int gs_kgsl_fault(const struct trace_event_raw_adreno_cmdbatch_fault *trace)
{
	BEGIN_KGSL_RECORD(short_record, record, GS_KGSL_FAULT);

	COPY_BATCH(&record, trace);
	SEND(control, &record);
	return KEEP_EVENT;
}

SEC("tp/kgsl/kgsl_context_create")
int gs_kgsl_create(const struct trace_event_raw_kgsl_context_create *trace)
{
	BEGIN_KGSL_RECORD(short_record, record, GS_KGSL_CREATE);
	const struct gs_context_key key = context_key(READ_FIELD(trace, id));

	SET_NUMBER(&record, GS_KGSL_CONTEXT, key.driver_id);
	COPY_FIELD(&record, GS_KGSL_PRIORITY, trace, priority);
	COPY_FIELD(&record, GS_KGSL_TYPE, trace, type);
	claim(control, &record.head, account_for(control, &key, true));
	SEND(control, &record);
	return KEEP_EVENT;
}

static __always_inline int context_ended(enum gs_kgsl_event event, __u32 context)
{
	BEGIN_KGSL_RECORD(short_record, record, event);
	const struct gs_context_key key = context_key(context);
	const __u32 next_generation = key.generation + 1;

	/* The id is free from destroy on, not from detach. */
	if (event == GS_KGSL_DESTROY) {
		struct gs_context_account *account = bpf_map_lookup_elem(&gs_contexts, &key);

		if (account)
			account->pending = 0;
		bpf_map_update_elem(&gs_generations, &context, &next_generation, BPF_ANY);
	}
	SET_NUMBER(&record, GS_KGSL_CONTEXT, context);
	SEND(control, &record);
	return KEEP_EVENT;
}

SEC("tp/kgsl/kgsl_context_detach")
int gs_kgsl_detach(const struct trace_event_raw_kgsl_context_detach *trace)
{
	return context_ended(GS_KGSL_DETACH, READ_FIELD(trace, id));
}

SEC("tp/kgsl/adreno_drawctxt_invalidate")
int gs_kgsl_invalid(const struct trace_event_raw_adreno_drawctxt_template *trace)
{
	return context_ended(GS_KGSL_INVALIDATE, READ_FIELD(trace, id));
}

SEC("tp/kgsl/kgsl_context_destroy")
int gs_kgsl_destroy(const struct trace_event_raw_kgsl_context_destroy *trace)
{
	return context_ended(GS_KGSL_DESTROY, READ_FIELD(trace, id));
}

SEC("tp/kgsl/kgsl_pwrlevel")
int gs_kgsl_freq(const struct trace_event_raw_kgsl_pwrlevel *trace)
{
	BEGIN_KGSL_RECORD(short_record, record, GS_KGSL_FREQUENCY);

	COPY_FIELD(&record, GS_KGSL_HZ, trace, freq);
	SEND(control, &record);
	return KEEP_EVENT;
}
