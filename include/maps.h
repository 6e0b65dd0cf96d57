/* Keys and values of the maps that every BPF object shares. bpftool prints these names. */
#ifndef GS_MAPS_H
#define GS_MAPS_H

#include "families.h"
#include "record.h"

#define GS_MAX_TRACKED_CONTEXTS 8192

/* Key of gs_contexts. */
struct gs_context_key {
	__u64 driver_id;
	enum gs_family_id family;
	__u32 generation; /* how often the driver has reused the id since tracing began */
};

/* Value of gs_contexts. */
struct gs_context_account {
	__u32 pid;
	char comm[GS_COMM_BYTES];
	__u32 pending;
	__u64 submitted;
	__u64 retired;
	__u64 busy_ns;
	_Bool busy_valid;
};

/* The one value of gs_stats. */
struct gs_statistics {
	__u64 events;
	__u64 drops;
};

/* The one value of gs_control, through which the loader and the programs talk. */
struct gs_control {
	/* Programs attach one at a time; this starts them all at once. */
	__u64 armed;
	__u64 wake_at_bytes;
	/* Keeps kernel addresses out of captures. */
	__u64 handle_salt;
	/* The reader zeroes this when it has reported the drops. */
	__u64 first_drop_ns;
	__u64 last_drop_ns;
};

#endif
