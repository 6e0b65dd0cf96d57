/* How the workload gives jobs to the scheduler's stand-in. */
#ifndef SCHED_STANDIN_REQUESTS_H
#define SCHED_STANDIN_REQUESTS_H

#include <linux/ioctl.h>
#include <linux/types.h>

enum standin_flag {
	STANDIN_AFTER_PREVIOUS = 1, /* it depends on the file's previous job */
	STANDIN_WAIT = 2,	    /* the ioctl returns when it is done */
	STANDIN_FAULT = 4,
};

struct standin_submit {
	char ring[32];
	__u32 duration_us;
	__u32 rate; /* how fast it drives the counters */
	__u32 flags;
};

#define STANDIN_SUBMIT_NUMBER 0x20
#define STANDIN_SUBMIT _IOW('d', 0x40 + STANDIN_SUBMIT_NUMBER, struct standin_submit)

#endif
