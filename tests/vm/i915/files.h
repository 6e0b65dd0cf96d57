/*
 * A stand-in's two files. A line written to /proc/gpu_work is carried out in the writer's task.
 * /proc/gpu_truth says what really happened, and a write empties it.
 */
#include <linux/proc_fs.h>
#include <linux/uaccess.h>

static char truth[1 << 18];
static size_t truth_length;
static DEFINE_SPINLOCK(gpu_lock);

/* Gives 0 or a negative errno. */
static int carry_out(const char *command);

/* Needs gpu_lock. */
#define TELL(...) \
	(truth_length += scnprintf(truth + truth_length, sizeof(truth) - truth_length, __VA_ARGS__))

static ssize_t read_truth(struct file *file, char __user *to, size_t size, loff_t *position)
{
	return simple_read_from_buffer(to, size, position, truth, truth_length);
}

static ssize_t empty_truth(struct file *file, const char __user *from, size_t size,
			   loff_t *position)
{
	truth_length = 0;
	return (ssize_t)size;
}

static ssize_t write_work(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	char command[128] = "";

	if (size >= sizeof(command) || copy_from_user(command, from, size))
		return -EINVAL;
	return carry_out(command) ?: (ssize_t)size;
}

static void add_files(void)
{
	static const struct proc_ops truth_file = { .proc_read = read_truth,
						    .proc_write = empty_truth };
	static const struct proc_ops work_file = { .proc_write = write_work };

	proc_create("gpu_truth", 0600, NULL, &truth_file);
	proc_create("gpu_work", 0200, NULL, &work_file);
}

static void remove_files(void)
{
	remove_proc_entry("gpu_truth", NULL);
	remove_proc_entry("gpu_work", NULL);
}

/*
 * The kernel skips a classic BPF program whose interrupt breaks into another. That has a test of
 * its own, and here would make the result differ from run to run, so tasks raise their events with
 * this.
 */
#define UNINTERRUPTED(call)          \
	do {                         \
		local_irq_disable(); \
		call;                \
		local_irq_enable();  \
	} while (0)
