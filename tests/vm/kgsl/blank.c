/*
 * Ten tracepoints that record whatever is written to /proc/blank: a tracepoint's number, then the
 * record from its ninth byte on. With a real device's format files, they stand for its events.
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>

#define CREATE_TRACE_POINTS
#include "blank_events.h"

static ssize_t fire(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	static void (*const tracers[])(const u8 *) = { trace_blank0, trace_blank1, trace_blank2,
						       trace_blank3, trace_blank4, trace_blank5,
						       trace_blank6, trace_blank7, trace_blank8,
						       trace_blank9 };
	u8 bytes[1 + BLANK_BYTES];

	if (size < sizeof(bytes) || copy_from_user(bytes, from, sizeof(bytes)) ||
	    bytes[0] >= ARRAY_SIZE(tracers))
		return -EINVAL;
	tracers[bytes[0]](bytes + 1);
	return sizeof(bytes);
}

static const struct proc_ops operations = { .proc_write = fire };

static int __init blank_init(void)
{
	return proc_create("blank", 0200, NULL, &operations) ? 0 : -ENOMEM;
}

module_init(blank_init);
MODULE_DESCRIPTION("Tracepoints of any layout, for testing gpusnoop");
MODULE_LICENSE("Dual BSD/GPL");
