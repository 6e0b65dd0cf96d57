/* Holds up BPF programs as they call a helper, as a hypervisor can. */
#include <drm/gpu_scheduler.h>
#include <linux/kprobes.h>
#include <linux/module.h>

static char *helper = "bpf_ringbuf_reserve", *task;
static unsigned stall_ms, period_calls = 1, most_stalls = UINT_MAX, stalls;
static atomic_t calls;

module_param(helper, charp, 0444);
module_param(task, charp, 0444);
MODULE_PARM_DESC(task, "Only programs that run in a task of this name");
module_param(stall_ms, uint, 0444);
module_param(period_calls, uint, 0444);
module_param(most_stalls, uint, 0444);
module_param(stalls, uint, 0444);
MODULE_PARM_DESC(stalls, "How many there have been");

static int stall_if_due(struct kprobe *probe, struct pt_regs *registers)
{
	u64 until_ns;

	if (task && strcmp(current->comm, task) != 0)
		return 0;
	if (atomic_inc_return(&calls) % period_calls || stalls >= most_stalls)
		return 0;
	stalls++;
	/* By the clock, as mdelay() is badly calibrated under emulation. */
	until_ns = ktime_get_mono_fast_ns() + (u64)stall_ms * NSEC_PER_MSEC;
	while (ktime_get_mono_fast_ns() < until_ns)
		cpu_relax();
	return 0;
}

/* Or the driver could take a stall for a hung job. */
static int lift_timeout(struct kprobe *probe, struct pt_regs *registers)
{
	const struct drm_sched_job *job = (void *)regs_get_kernel_argument(registers, 0);

	job->sched->timeout = MAX_SCHEDULE_TIMEOUT;
	return 0;
}

static struct kprobe helper_probe = { .pre_handler = stall_if_due };
static struct kprobe job_probe = { .symbol_name = "drm_sched_entity_push_job",
				   .pre_handler = lift_timeout };
static struct kprobe *probes[] = { &helper_probe, &job_probe };

static int __init start(void)
{
	helper_probe.symbol_name = helper;
	return period_calls ? register_kprobes(probes, ARRAY_SIZE(probes)) : -EINVAL;
}

static void __exit stop(void)
{
	unregister_kprobes(probes, ARRAY_SIZE(probes));
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Stalls BPF programs");
MODULE_LICENSE("Dual BSD/GPL");
