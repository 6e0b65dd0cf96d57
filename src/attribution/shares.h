/* What attribution keeps for each job, context and process. */
#ifndef GS_SHARES_H
#define GS_SHARES_H

#include "base/base.h"

struct gs_share {
	uint64_t value;
	uint64_t low;
	uint64_t high;
	uint64_t last_sample;  /* so that two spans in one sample add it to the bounds once */
	uint64_t time_shared;  /* how much it got where the data could not tell it from others */
	bool fitted;	       /* some of it came by a rate that the data determined */
	bool measured, missed; /* by job: for some job, the hardware did count it; did not */
};

/* An owner's part of each of its device's counters. */
struct gs_shares {
	struct gs_share *counters; /* NULL until something is added */
	bool unbounded;		   /* it was active while the counters were not being read */
};

#endif
