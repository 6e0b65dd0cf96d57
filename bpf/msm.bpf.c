/* The GPU's own times for msm's jobs. The scheduler's programs tell whose they are. */
#include "msm.h"
#include "common.h"
#include "msm_events.h"

RECORD_TYPE(flush_record, GS_MSM_FLUSH_NUMBERS, 0);
RECORD_TYPE(retired_record, GS_MSM_RETIRED_NUMBERS, 0);
RECORD_TYPE(frequency_record, GS_MSM_FREQUENCY_NUMBERS, 0);

SEC("tp/drm_msm_gpu/msm_gpu_submit_flush")
int gs_msm_flush(const struct trace_event_raw_msm_gpu_submit_flush *trace)
{
	BEGIN_RECORD(flush_record, record, GS_FAMILY_MSM, GS_MSM_FLUSH, KEEP_EVENT);

	SET_NUMBER(&record, GS_MSM_RING, READ_FIELD(trace, ringid));
	SET_NUMBER(&record, GS_MSM_SEQNO, READ_FIELD(trace, seqno));
	SET_NUMBER(&record, GS_MSM_TICKS, READ_FIELD(trace, ticks));
	SEND(control, &record);
	return KEEP_EVENT;
}

SEC("tp/drm_msm_gpu/msm_gpu_submit_retired")
int gs_msm_retired(const struct trace_event_raw_msm_gpu_submit_retired *trace)
{
	BEGIN_RECORD(retired_record, record, GS_FAMILY_MSM, GS_MSM_RETIRED, KEEP_EVENT);

	SET_NUMBER(&record, GS_MSM_RING, READ_FIELD(trace, ringid));
	SET_NUMBER(&record, GS_MSM_SEQNO, READ_FIELD(trace, seqno));
	SET_NUMBER(&record, GS_MSM_ELAPSED_NS, READ_FIELD(trace, elapsed));
	SET_NUMBER(&record, GS_MSM_START, READ_FIELD(trace, start_ticks));
	SET_NUMBER(&record, GS_MSM_END, READ_FIELD(trace, end_ticks));
	SEND(control, &record);
	return KEEP_EVENT;
}

SEC("tp/drm_msm_gpu/msm_gpu_freq_change")
int gs_msm_freq(const struct trace_event_raw_msm_gpu_freq_change *trace)
{
	BEGIN_RECORD(frequency_record, record, GS_FAMILY_MSM, GS_MSM_FREQUENCY, KEEP_EVENT);

	SET_NUMBER(&record, GS_MSM_MHZ, READ_FIELD(trace, freq));
	SEND(control, &record);
	return KEEP_EVENT;
}
