/* What an Adreno looks like, and how its counter readings decode. */
#include "kgsl/kgsl.h"

#include <inttypes.h>

#include "kgsl/counters.h"
#include "kgsl/io.h"

static void describe(const struct gs_device_facts *facts, struct gs_device *device)
{
	const uint64_t model = gs_facts_get(facts, GS_KGSL_MODEL_FACT);

	gs_device_add_engine(device, "3d");
	gs_device_add_engine(device, "lpac");
	device->has_jobs = true;
	/* Up to 15 batches are in the rings, and each may take 2 s before it times out. */
	device->longest_dispatch_ns = 30 * GS_SECOND;
	device->counts_by_job = gs_facts_get(facts, GS_KGSL_PROFILER_FACT) != GS_UNKNOWN;
	if (model != GS_UNKNOWN)
		snprintf(device->model, sizeof(device->model), "Adreno %" PRIu64, model);
}

static const uint32_t *find_reading(const struct gs_reply *reply, uint32_t address)
{
	for (size_t at = 0; at + GS_KGSL_READING_WORDS <= reply->word_count;
	     at += GS_KGSL_READING_WORDS)
		if (reply->words[at + GS_KGSL_ADDRESS] == address)
			return reply->words + at;
	return NULL;
}

static void decode_readings(struct gs_timeline *timeline, struct gs_device *device,
			    const struct gs_reply *reply)
{
	uint64_t *values = GS_NEW_ARRAY(uint64_t, device->counters.count);
	struct gs_delta delta = { .device = device,
				  .start_ns = reply->since_ns,
				  .end_ns = reply->entry_ns,
				  .latest_ns = timeline->now_ns,
				  .values = values };

	for (size_t i = 0; i < device->counters.count; i++) {
		const uint32_t *reading = find_reading(reply, device->counters.items[i].address);
		uint64_t before, now;

		if (!reading) {
			delta.values = NULL;
			break;
		}
		before = (uint64_t)reading[GS_KGSL_BEFORE_HIGH] << 32 | reading[GS_KGSL_BEFORE_LOW];
		now = (uint64_t)reading[GS_KGSL_NOW_HIGH] << 32 | reading[GS_KGSL_NOW_LOW];
		/* A fall is a reset, never a wrap, and it need not have been a fall to zero. */
		delta.partial |= now < before;
		values[i] = gs_less(now, before);
	}
	gs_timeline_delta(timeline, &delta);
	free(values);
}

static void decode_reply(struct gs_decoding *decoding, const struct gs_gpu *gpu,
			 const struct gs_reply *reply)
{
	if (gpu->device->counts_by_job)
		gs_kgsl_decode_profile(decoding->decoders[GS_FAMILY_KGSL], gpu, reply);
	else
		decode_readings(decoding->timeline, gpu->device, reply);
}

const struct gs_driver gs_kgsl_driver = {
	.name = "kgsl",
	.families = 1U << GS_FAMILY_KGSL | 1U << GS_FAMILY_WAITS,
	.btf_type = "trace_event_raw_adreno_cmdbatch_retired",
	.btf_module = "kgsl",
	.limited_slots = true,
	.replies_hold_selected = true,
	.find_devices = gs_kgsl_find_devices,
	.open_poller = gs_kgsl_open_poller,
	.list_groups = gs_kgsl_list_groups,
	.describe = describe,
	.list_counters = gs_kgsl_list_counters,
	.list_metrics = gs_kgsl_list_metrics,
	.parse_counter = gs_kgsl_parse_counter,
	.decode_reply = decode_reply,
};
