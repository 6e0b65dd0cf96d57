/* Stands in for i915: a DRM device with its engines in sysfs, and a PMU. */
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/platform_device.h>

#include "work.h"

#define FREQUENCY_CONFIG 0x100000
#define MHZ 1200

static u64 count_of(const struct perf_event *event)
{
	const u64 config = event->attr.config, now_ns = ktime_get_ns();

	for (const struct engine *engine = engines; engine < engines + ARRAY_SIZE(engines);
	     engine++)
		if (config == (engine->class << 12 | engine->instance << 4))
			return engine->busy_ns + (engine->running ? now_ns - engine->since_ns : 0);
	return config == FREQUENCY_CONFIG ? div_u64(now_ns * MHZ, NSEC_PER_SEC) : 0;
}

static int init_event(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	return event->attr.sample_period || event->cpu < 0 ? -EINVAL : 0;
}

static void read_event(struct perf_event *event)
{
	const u64 count = count_of(event);

	local64_add(count - local64_xchg(&event->hw.prev_count, count), &event->count);
}

static void start_event(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, count_of(event));
}

static void stop_event(struct perf_event *event, int flags)
{
	read_event(event);
}

static int add_event(struct perf_event *event, int flags)
{
	start_event(event, flags);
	return 0;
}

/* clang-format off */
PMU_EVENT_ATTR_STRING(rcs0-busy, rcs0_busy, "config=0x0");
PMU_EVENT_ATTR_STRING(rcs0-sema, rcs0_sema, "config=0x2");
PMU_EVENT_ATTR_STRING(vcs0-busy, vcs0_busy, "config=0x2000");
PMU_EVENT_ATTR_STRING(vcs1-busy, vcs1_busy, "config=0x2010");
PMU_EVENT_ATTR_STRING(actual-frequency, frequency, "config=0x100000");
/* clang-format on */

static struct attribute *events[] = { &rcs0_busy.attr.attr, &rcs0_sema.attr.attr,
				      &vcs0_busy.attr.attr, &vcs1_busy.attr.attr,
				      &frequency.attr.attr, NULL };
static const struct attribute_group event_group = { .name = "events", .attrs = events };
static const struct attribute_group *groups[] = { &event_group, NULL };
static struct pmu pmu = { .module = THIS_MODULE,
			  .attr_groups = groups,
			  .task_ctx_nr = perf_invalid_context,
			  .event_init = init_event,
			  .add = add_event,
			  .del = stop_event,
			  .start = start_event,
			  .stop = stop_event,
			  .read = read_event };

static const struct drm_driver drm_driver = {
	.driver_features = DRIVER_RENDER, .name = "i915", .desc = "stand-in", .date = "0"
};
static struct platform_driver driver = { .driver.name = "i915" };
static struct drm_device *drm;
static struct kobject *folder, *engine_folders[ARRAY_SIZE(engines)];

static int __init load(void)
{
	if (platform_driver_register(&driver))
		return -EBUSY;
	card = platform_device_register_simple("i915", 0, NULL, 0);
	drm = drm_dev_alloc(&drm_driver, &card->dev);
	WARN_ON(drm_dev_register(drm, 0) || perf_pmu_register(&pmu, "i915", -1));
	card_minor = drm->primary->index;
	folder = kobject_create_and_add("engine", &drm->primary->kdev->kobj);
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		engine_folders[i] = kobject_create_and_add(engines[i].name, folder);
		INIT_LIST_HEAD(&engines[i].queue);
		hrtimer_init(&engines[i].timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		engines[i].timer.function = on_completion;
	}
	add_files();
	return 0;
}

static void __exit unload(void)
{
	remove_files();
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
		kobject_put(engine_folders[i]);
	kobject_put(folder);
	perf_pmu_unregister(&pmu);
	drm_dev_unregister(drm);
	drm_dev_put(drm);
	platform_device_unregister(card);
	platform_driver_unregister(&driver);
	rcu_barrier();
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("A stand-in for i915, for testing gpusnoop");
MODULE_LICENSE("Dual BSD/GPL");
