/* What the stand-in for /dev/mali0 offers to a stand-in for kbase's jobs. */
#ifndef KBASE_NODE_H
#define KBASE_NODE_H

#include <linux/fs.h>

#define KBASE_NODE_ENGINES 16

/* The module's parameters of the same names. */
extern bool kbase_node_csf;
extern uint kbase_node_release;

/*
 * From now on the engine does `rate` units of work a microsecond; 0 is idle. An engine is a job
 * slot, or under CSF any number for each group that runs at once. Callable from any context.
 */
void kbase_node_set_rate(unsigned int engine, u32 rate);

/* For requests that the node does not know itself. The file's private_data is the node's. */
struct kbase_node_jobs {
	long (*ioctl)(struct file *file, unsigned int command, unsigned long argument);
	void (*release)(struct file *file);
};

/* NULL takes them away again, which must wait until no file is open. */
void kbase_node_set_jobs(const struct kbase_node_jobs *jobs);

#endif
