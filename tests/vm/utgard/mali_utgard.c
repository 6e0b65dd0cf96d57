/* Stands in for Arm's Utgard driver on a Mali-450 MP4: its node, its debugfs files and its jobs. */
#include <linux/debugfs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "cores.h"

#define SOFTWARE_COUNTERS 41
#define FIRST_SOFTWARE_ID 17
/* As after a long time, so that every run sees the wrap. */
#define CACHE_START (U32_MAX - 5000)

static u32 job_events[2][2], software_enabled, fragment_cores = CORES - 1;

static void report_software(u32 flush, bool one_at_a_time)
{
	u32 counts[SOFTWARE_COUNTERS];

	spin_lock_irq(&gpu_lock);
	for (u32 i = 0; i < SOFTWARE_COUNTERS; i++) {
		counts[i] = 100 * i + flush;
		TELL("software %d %u %u\n", current->tgid, i, counts[i]);
		if (one_at_a_time)
			trace_mali_sw_counter(FIRST_SOFTWARE_ID + i, counts[i]);
	}
	spin_unlock_irq(&gpu_lock);
	if (!one_at_a_time)
		trace_mali_sw_counters(current->tgid, current->pid, counts);
}

/* Traits: h, it runs out of heap; o, it has fragment events of its own; s, it reports software
 * counters; 1, and does so as old drivers did. */
static void draw_frame(u32 flush, u32 length_us, u32 parts, const char *traits)
{
	DECLARE_COMPLETION_ONSTACK(done);
	struct job jobs[2];

	for (u32 kind = VERTEX; kind <= FRAGMENT; kind++)
		jobs[kind] = (struct job){ .done = &done,
					   .pid = current->tgid,
					   .tid = current->pid,
					   .kind = kind,
					   .flush = flush,
					   .length_us = length_us,
					   .events = { job_events[kind][0], job_events[kind][1] },
					   .parts = kind == VERTEX ? 1 : parts };
	jobs[VERTEX].next = &jobs[FRAGMENT];
	jobs[VERTEX].needs_heap = strchr(traits, 'h');
	if (strchr(traits, 'o'))
		jobs[FRAGMENT].events[0] = jobs[FRAGMENT].events[1] = 0x3d;
	spin_lock_irq(&gpu_lock);
	queue_job(&jobs[VERTEX]);
	fill_cores();
	spin_unlock_irq(&gpu_lock);
	wait_for_completion(&done);
	if (software_enabled && strchr(traits, 's'))
		report_software(flush, strchr(traits, '1'));
}

static int carry_out(const char *command)
{
	u32 frames, length_us, parts;
	char traits[8];

	/* NOLINTNEXTLINE(cert-err34-c): the count of fields is checked */
	if (sscanf(command, "draw %u %u %u %7s", &frames, &length_us, &parts, traits) != 4 ||
	    !parts)
		return -EINVAL;
	trace_mali_timeline_event(21 << 16 | 1, 500, 1100, 0, 0);
	for (u32 flush = 1; flush <= frames; flush++)
		draw_frame(flush, length_us, parts, traits);
	return 0;
}

static int get_event(void *event, u64 *value)
{
	*value = (s32) * (u32 *)event;
	return 0;
}

static int set_event(void *place, u64 value)
{
	u32 *event = place;

	*event = (s64)value < 0 ? NO_EVENT : value;
	for (int cache = 0; cache < CACHES; cache++)
		for (int slot = 0; slot < 2; slot++)
			if (event == &cache_events[cache][slot])
				cache_values[cache][slot] = CACHE_START;
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE_SIGNED(event_file, get_event, set_event, "%lld\n");

static struct dentry *add_sources(const char *name, struct dentry *parent, u32 events[2])
{
	struct dentry *folder = debugfs_create_dir(name, parent);

	events[0] = events[1] = NO_EVENT;
	debugfs_create_file_unsafe("counter_src0", 0600, folder, &events[0], &event_file);
	debugfs_create_file_unsafe("counter_src1", 0600, folder, &events[1], &event_file);
	return folder;
}

static const struct file_operations no_operations = { .owner = THIS_MODULE };
static struct miscdevice node = { MISC_DYNAMIC_MINOR, "mali", &no_operations };
static struct dentry *root;

static int __init load(void)
{
	static struct debugfs_blob_wrapper version = { "Mali-450 MP\n", 12 };
	struct dentry *profiling, *caches;

	if (misc_register(&node))
		return -EBUSY;
	root = debugfs_create_dir("mali", NULL);
	debugfs_create_blob("version", 0400, root, &version);
	debugfs_create_u32("num_cores_total", 0400, debugfs_create_dir("pp", root),
			   &fragment_cores);
	debugfs_create_u32("sw_counters_enable", 0600,
			   debugfs_create_dir("userspace_settings", root), &software_enabled);
	profiling = debugfs_create_dir("profiling", root);
	add_sources("gp", profiling, job_events[VERTEX]);
	add_sources("pp", profiling, job_events[FRAGMENT]);
	caches = debugfs_create_dir("l2", root);
	for (int cache = 0; cache < CACHES; cache++) {
		struct dentry *folder =
			add_sources(cache ? "l21" : "l20", caches, cache_events[cache]);

		debugfs_create_u32("counter_val0", 0400, folder, &cache_values[cache][0]);
		debugfs_create_u32("counter_val1", 0400, folder, &cache_values[cache][1]);
	}
	for (int index = 0; index < CORES; index++) {
		hrtimer_init(&cores[index].timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		cores[index].timer.function = on_interrupt;
	}
	add_files();
	return 0;
}

static void __exit unload(void)
{
	remove_files();
	debugfs_remove_recursive(root);
	misc_deregister(&node);
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("A stand-in for the Mali-400's driver, for testing gpusnoop");
MODULE_LICENSE("Dual BSD/GPL");
