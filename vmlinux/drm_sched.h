/* The DRM scheduler's types and trace records. No one kernel has every member. */
#ifndef GS_VMLINUX_DRM_SCHED_H
#define GS_VMLINUX_DRM_SCHED_H

#include "base.h"

struct dma_fence {
	__u64 context;
	__u64 seqno;
	int error;
} RELOCATED;

typedef struct {
	int counter;
} RELOCATED atomic_t;

struct drm_gpu_scheduler {
	const char *name;
	struct device *dev;
	atomic_t hw_rq_count;	    /* while it ran on a thread */
	struct task_struct *thread; /* likewise */
	atomic_t credit_count;	    /* since it moved to a workqueue */
	_Bool pause_submit;	    /* likewise */
} RELOCATED;

struct drm_sched_fence {
	struct dma_fence finished;
	struct dma_fence *parent;
	struct drm_gpu_scheduler *sched;
	__u64 drm_client_id;
} RELOCATED;

struct drm_sched_job {
	struct drm_gpu_scheduler *sched;
	struct drm_sched_fence *s_fence;
} RELOCATED;

struct panfrost_job {
	__u32 requirements;
} RELOCATED;

struct irqaction {
	const char *name;
} RELOCATED;

/* The loader builds a type of each of these names from the event's tracefs format file. */
#define SCHED_JOB_RECORD(event)          \
	struct trace_event_raw_##event { \
		void *entity;            \
		void *fence;             \
		const char *name;        \
		__u32 __data_loc_name;   \
		__u32 __data_loc_dev;    \
		__u64 id;                \
		int hw_job_count;        \
		__u64 fence_context;     \
		__u64 fence_seqno;       \
		__u64 client_id;         \
	} RELOCATED

SCHED_JOB_RECORD(drm_sched_job);
SCHED_JOB_RECORD(drm_run_job);
SCHED_JOB_RECORD(drm_sched_job_queue);
SCHED_JOB_RECORD(drm_sched_job_run);

struct trace_event_raw_drm_sched_process_job {
	void *fence;
} RELOCATED;

struct trace_event_raw_drm_sched_job_done {
	__u64 fence_context;
	__u64 fence_seqno;
} RELOCATED;

struct trace_event_raw_drm_sched_job_wait_dep {
	__u64 id;
	__u64 ctx;
	__u32 seqno;
} RELOCATED;

struct trace_event_raw_drm_sched_job_add_dep {
	__u64 fence_context;
	__u64 fence_seqno;
	__u64 ctx;
	__u64 seqno;
} RELOCATED;

struct trace_event_raw_irq_handler_entry {
	int irq;
	__u32 __data_loc_name;
} RELOCATED;

#define FENCE_RECORD(event)                \
	struct trace_event_raw_##event {   \
		__u32 __data_loc_driver;   \
		__u32 __data_loc_timeline; \
		__u32 context;             \
		__u32 seqno;               \
	} RELOCATED

FENCE_RECORD(dma_fence_init);
FENCE_RECORD(dma_fence_signaled);

#endif
