/* Holds up BPF programs that have read the clock and not yet published, as a hypervisor can. */
#include <linux/delay.h>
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
	if (task && strcmp(current->comm, task) != 0)
		return 0;
	if (atomic_inc_return(&calls) % period_calls || stalls >= most_stalls)
		return 0;
	stalls++;
	mdelay(stall_ms);
	return 0;
}

static struct kprobe helper_probe = { .pre_handler = stall_if_due };

static int __init start(void)
{
	helper_probe.symbol_name = helper;
	return period_calls ? register_kprobe(&helper_probe) : -EINVAL;
}

static void __exit stop(void)
{
	unregister_kprobe(&helper_probe);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Stalls BPF programs");
MODULE_LICENSE("Dual BSD/GPL");
