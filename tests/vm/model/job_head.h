/* A test job says what it does in its head address, which the driver hands to the model unread. */
#ifndef JOB_HEAD_H
#define JOB_HEAD_H

#define JOB_HEAD_MARK (1ULL << 63) /* never set in a real job chain's address */
#define JOB_HEAD_DURATION_US_MASK 0xfffffULL
#define JOB_HEAD_RATE_SHIFT 20 /* work units a microsecond */
#define JOB_HEAD_RATE_MASK 0xfffULL
#define JOB_HEAD_FATE_SHIFT 32
#define JOB_HEAD_FATE_MASK 0x3ULL
#define JOB_HEAD_PID_SHIFT 34
#define JOB_HEAD_PID_MASK 0x3fffffULL

enum job_fate { JOB_COMPLETES, JOB_FAULTS, JOB_HANGS };

#endif
