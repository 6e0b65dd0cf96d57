/* The PERFCOUNTER ioctls, with an a6xx's slots and an a7xx's for binning. Numbers and errors are
 * those of 64-bit kgsl. */
#include <linux/module.h>
#include <linux/uaccess.h>

#include "standin.h"

#define PERFCOUNTER_GET 0xc0140938
#define PERFCOUNTER_PUT 0x40100939
#define PERFCOUNTER_QUERY 0xc020093a
#define PERFCOUNTER_READ 0xc018093b
#define FREE 0xffffffff
#define MOST_SLOTS 24
#define MOST_HOLDS 256
#define BV_SP 0x31

/* Every so many entries read are out by 2^32, in turn too high and too low. */
static uint tear_every;
module_param(tear_every, uint, 0644);

/* The smaller a7xx have no pipe for concurrent binning. */
static bool has_binning_pipe = true;
module_param(has_binning_pipe, bool, 0444);

static struct {
	const char *name;
	uint slots;
} groups[STANDIN_GROUPS] = {
	{ "cp", 14 },	       { "rbbm", 4 },
	{ "pc", 8 },	       { "vfd", 8 },
	{ "hlsq", 6 },	       { "vpc", 6 },
	{ "tse", 4 },	       { "ras", 4 },
	{ "uche", 12 },	       { "tp", 12 },
	{ "sp", 24 },	       { "rb", 8 },
	[0xd] = { "gbif", 4 }, [STANDIN_ALWAYS_ON] = { "alwayson", 1 },
};
static u32 countables[STANDIN_GROUPS][MOST_SLOTS];
static struct hold {
	bool used;
	const struct file *holder; /* NULL for the driver itself */
	u32 group, countable;
} holds[MOST_HOLDS];
/* Starts just below a carry into the high half. */
static u64 base = 0xffffff00, units_at_reset;

static void lose_counts(void)
{
	base = 0;
	units_at_reset = gpu_units();
}

/* Only up to the a6xx does the driver save the counters before a slumber. */
void counters_note_use(void)
{
	static u64 used_ns;

	if (standin_generation >= 7 && dispatcher_is_idle() &&
	    ktime_get_ns() - used_ns > STANDIN_IDLE_TIMER_MS * NSEC_PER_MSEC)
		lose_counts();
	used_ns = ktime_get_ns();
}

const char *counters_group_name(u32 group)
{
	return group == STANDIN_ALWAYS_ON && !gpu_ticks() ? NULL : groups[group].name;
}

u64 counters_value(u32 group, u32 countable, u64 units)
{
	return base + (units - units_at_reset) * (1 + (group + countable) % 5);
}

static u32 *slot_of(u32 group, u32 countable)
{
	for (uint i = 0; i < groups[group].slots; i++)
		if (countables[group][i] == countable)
			return &countables[group][i];
	return NULL;
}

int counters_get(const struct file *holder, u32 group, u32 countable)
{
	struct hold *hold = holds;
	u32 *slot;

	if (group >= STANDIN_GROUPS || (group == STANDIN_ALWAYS_ON && countable))
		return -EINVAL;
	slot = slot_of(group, countable) ?: slot_of(group, FREE);
	while (hold < holds + MOST_HOLDS && hold->used)
		hold++;
	if (!slot || hold == holds + MOST_HOLDS)
		return -EBUSY;
	*slot = countable;
	*hold = (struct hold){ true, holder, group, countable };
	return 0;
}

int counters_put(const struct file *holder, u32 group, u32 countable)
{
	bool found = false, shared = false;
	u32 *slot;

	for (struct hold *hold = holds; hold < holds + MOST_HOLDS; hold++) {
		if (!hold->used || hold->group != group || hold->countable != countable)
			continue;
		hold->used = found || hold->holder != holder;
		found |= !hold->used;
		shared |= hold->used;
	}
	slot = found && !shared ? slot_of(group, countable) : NULL;
	if (slot)
		*slot = FREE;
	return found ? 0 : -ENODEV;
}

void counters_close(const struct file *file)
{
	for (const struct hold *hold = holds; hold < holds + MOST_HOLDS; hold++)
		if (hold->used && hold->holder == file)
			counters_put(file, hold->group, hold->countable);
}

static long query(const u32 *request, u32 __user *argument)
{
	u32 __user *list = u64_to_user_ptr((u64)request[3] << 32 | request[2]);

	if (request[0] >= STANDIN_GROUPS)
		return -EINVAL;
	if (list && copy_to_user(list, countables[request[0]],
				 min(request[4], groups[request[0]].slots) * sizeof(u32)))
		return -EFAULT;
	return put_user(groups[request[0]].slots, argument + 5);
}

static long read_entries(const u32 *request)
{
	static uint entries_read;
	struct {
		u32 group, countable;
		u64 value;
	} entry, __user *list = u64_to_user_ptr((u64)request[1] << 32 | request[0]);

	if (!standin_gate)
		return -EPERM;
	if (!request[2] || request[2] > 100)
		return -EINVAL;
	for (u32 i = 0; i < request[2]; i++) {
		if (copy_from_user(&entry, list + i, sizeof(entry)) ||
		    entry.group >= STANDIN_GROUPS)
			return -EINVAL;
		entry.value = slot_of(entry.group, entry.countable) ?
				      counters_value(entry.group, entry.countable, gpu_units()) :
				      0;
		if (tear_every && ++entries_read % tear_every == 0)
			entry.value += entries_read / tear_every % 2 ? BIT_ULL(32) : -BIT_ULL(32);
		if (copy_to_user(list + i, &entry, sizeof(entry)))
			return -EFAULT;
	}
	return 0;
}

long counters_ioctl(struct file *file, unsigned int command, void __user *argument)
{
	u32 request[8] = { 0 };

	if (command == STANDIN_SLUMBER) {
		lose_counts();
		return 0;
	}
	if (_IOC_SIZE(command) > sizeof(request) ||
	    copy_from_user(request, argument, _IOC_SIZE(command)))
		return -EFAULT;
	switch (command) {
	case PERFCOUNTER_GET:
		return counters_get(file, request[0], request[1]);
	case PERFCOUNTER_PUT:
		return counters_put(file, request[0], request[1]);
	case PERFCOUNTER_QUERY:
		return query(request, argument);
	case PERFCOUNTER_READ:
		counters_note_use();
		return read_entries(request);
	default:
		return -ENOTTY;
	}
}

void counters_show_blocks(struct seq_file *file)
{
	for (u32 group = 0; group < STANDIN_GROUPS; group++) {
		uint used = 0;

		for (uint i = 0; i < groups[group].slots; i++)
			used += countables[group][i] != FREE;
		if (counters_group_name(group))
			seq_printf(file, "%s %u %u\n", groups[group].name, groups[group].slots,
				   used);
	}
}

void counters_init(void)
{
	if (standin_generation >= 7 && has_binning_pipe) {
		groups[BV_SP].name = "bv_sp";
		groups[BV_SP].slots = 12;
	}
	memset(countables, 0xff, sizeof(countables));
	counters_get(NULL, 0xd, 34); /* the driver keeps a bus counter for itself */
}
