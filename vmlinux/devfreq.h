#ifndef GS_VMLINUX_DEVFREQ_H
#define GS_VMLINUX_DEVFREQ_H

#include "base.h"

struct devfreq {
	struct device dev;
} RELOCATED;

struct trace_event_raw_devfreq_frequency {
	__u32 __data_loc_dev_name;
	unsigned long freq;
} RELOCATED;

#endif
