/* debugfs kgsl/kgsl-3d0/profiling, with the habits of the real one. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "standin.h"

static bool has_profiler;
module_param(has_profiler, bool, 0444);
static uint skip_every; /* as when its buffer is full */
module_param(skip_every, uint, 0644);

static struct dentry *folder;
static u32 enabled, ring_timestamp, last_context;
static struct {
	u32 group, countable;
} assignments[STANDIN_MOST_ASSIGNMENTS];
static uint assignment_count;
/* A batch's line is held back until a later batch retires. */
static char lines[SZ_256K];
static size_t ready_length, length;

void profiler_note(const struct standin_batch *batch)
{
	static const char *const apis[] = { "ANY", "GL", "CL", "C2D", "RS", "VK" };
	static uint batches;

	/* A context switch takes a timestamp of its own. */
	ring_timestamp += 1 + (last_context != batch->facts.id);
	last_context = batch->facts.id;
	ready_length = length;
	if (!enabled || !assignment_count || standin_hwsched ||
	    (skip_every && ++batches % skip_every == 0))
		return;
	length += scnprintf(lines + length, sizeof(lines) - length, "%u %u %u %s %u",
			    batch->context->pid, batch->context->tid, batch->facts.id,
			    apis[batch->facts.type], ring_timestamp);
	for (uint i = 0; i < assignment_count; i++) {
		const u32 group = assignments[i].group, countable = assignments[i].countable;
		const bool clock = group == STANDIN_ALWAYS_ON;

		length += scnprintf(lines + length, sizeof(lines) - length, " %.8s:%u %llu %llu%s",
				    counters_group_name(group), countable,
				    clock ? batch->facts.start - 3 :
					    counters_value(group, countable, batch->units_before),
				    clock ? batch->facts.retire + 3 :
					    counters_value(group, countable, batch->units_after),
				    i + 1 == assignment_count ? "\n" : "");
	}
}

static ssize_t read_pipe(struct file *file, char __user *into, size_t size, loff_t *position)
{
	static const char remark[] = "Operation Would Block!";
	loff_t start = 0;
	ssize_t result;

	mutex_lock(&standin_mutex);
	size = min(size, ready_length ?: (length ? strlen(remark) : 0));
	while (ready_length && size && lines[size - 1] != '\n')
		size--;
	result = simple_read_from_buffer(into, size, &start, ready_length ? lines : remark, size);
	if (ready_length && result > 0) {
		memmove(lines, lines + result, length - result);
		length -= result;
		ready_length -= result;
	}
	mutex_unlock(&standin_mutex);
	return result;
}

static void assign(char *item)
{
	const bool removes = *item == '-';
	const char *name = strsep(&item, ":") + removes;
	u32 group = 0, countable;
	uint at = 0;

	while (group < STANDIN_GROUPS && strcmp(counters_group_name(group) ?: "", name) != 0)
		group++;
	if (group == STANDIN_GROUPS || !item || kstrtou32(item, 10, &countable))
		return;
	while (at < assignment_count &&
	       (assignments[at].group != group || assignments[at].countable != countable))
		at++;
	if (removes && at < assignment_count) {
		counters_put(NULL, group, countable);
		memmove(assignments + at, assignments + at + 1,
			(--assignment_count - at) * sizeof(*assignments));
	} else if (!removes && at == assignment_count && at < STANDIN_MOST_ASSIGNMENTS &&
		   !counters_get(NULL, group, countable)) {
		assignments[assignment_count].group = group;
		assignments[assignment_count++].countable = countable;
	}
}

static ssize_t write_assignments(struct file *file, const char __user *from, size_t size,
				 loff_t *position)
{
	char *text, *rest;

	if (enabled || !size || size >= PAGE_SIZE)
		return -EINVAL;
	rest = text = memdup_user_nul(from, size);
	if (IS_ERR(text))
		return PTR_ERR(text);
	mutex_lock(&standin_mutex);
	length = ready_length = 0;
	/* As in the oldest driver, an item with no space after it is lost. */
	while (strchr(rest, ' '))
		assign(strsep(&rest, " "));
	mutex_unlock(&standin_mutex);
	kfree(text);
	return (ssize_t)size;
}

static int assignments_show(struct seq_file *file, void *unused)
{
	for (uint i = 0; i < assignment_count; i++)
		seq_printf(file, "%.8s:%u ", counters_group_name(assignments[i].group),
			   assignments[i].countable);
	return 0;
}

static int open_assignments(struct inode *inode, struct file *file)
{
	return single_open(file, assignments_show, NULL);
}

static int blocks_show(struct seq_file *file, void *unused)
{
	counters_show_blocks(file);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(blocks);

static const struct file_operations pipe_operations = { .read = read_pipe };
static const struct file_operations assignment_operations = { .open = open_assignments,
							      .read = seq_read,
							      .write = write_assignments,
							      .release = single_release };

void profiler_init(void)
{
	struct dentry *profiling;

	if (!has_profiler)
		return;
	folder = debugfs_create_dir("kgsl", NULL);
	profiling = debugfs_create_dir("profiling", debugfs_create_dir("kgsl-3d0", folder));
	debugfs_create_u32("enable", 0644, profiling, &enabled);
	debugfs_create_file("blocks", 0444, profiling, NULL, &blocks_fops);
	debugfs_create_file("pipe", 0444, profiling, NULL, &pipe_operations);
	debugfs_create_file("assignments", 0644, profiling, NULL, &assignment_operations);
}

void profiler_exit(void)
{
	debugfs_remove_recursive(folder);
}
