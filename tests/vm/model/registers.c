/* The GPU control and MMU registers. Every command completes at once. */
#include <linux/module.h>

#include "model.h"

#define GPU_ID 0x00
#define GPU_L2_FEATURES 0x04
#define GPU_TILER_FEATURES 0x0c
#define GPU_MEM_FEATURES 0x10
#define GPU_MMU_FEATURES 0x14
#define GPU_AS_PRESENT 0x18
#define GPU_JS_PRESENT 0x1c
#define GPU_INT_RAWSTAT 0x20
#define GPU_INT_CLEAR 0x24
#define GPU_INT_MASK 0x28
#define GPU_INT_STAT 0x2c
#define GPU_CMD 0x30
#define GPU_PERFCNT_BASE 0x60
#define GPU_PERFCNT_CFG 0x68
#define SHADER_PRESENT 0x100
#define TILER_PRESENT 0x110
#define L2_PRESENT 0x120
#define READY 0x140
#define POWER_ON 0x180
#define POWER_OFF 0x1c0
#define POWER_SPAN 0x40
#define JOB_BASE 0x1000
#define MMU_BASE 0x2000
#define AS_TRANSTAB(as) (0x2400 + (as)*0x40)
#define REGISTER_BYTES 0x4000

enum { SOFT_RESET = 1, HARD_RESET, PERFCNT_CLEAR, PERFCNT_SAMPLE, CLEAN = 7, CLEAN_INVALIDATE };
enum { RESET_DONE = BIT(8), SAMPLE_DONE = BIT(16), CLEAN_DONE = BIT(17) };

struct model_shape model_shape = {
	.gpu_id = 0x7212, .shader_present = 0x3, .l2_present = 1, .l2_slices = 1
};
module_param_named(gpu_id, model_shape.gpu_id, uint, 0444);
module_param_named(shader_present, model_shape.shader_present, ulong, 0444);
module_param_named(l2_present, model_shape.l2_present, uint, 0444);
module_param_named(l2_slices, model_shape.l2_slices, uint, 0444);

/* What real hardware does with a sample command after a reset is not known, so model both. */
static bool dead_sample_completes = true;
module_param(dead_sample_completes, bool, 0644);

DEFINE_RAW_SPINLOCK(model_lock);
static u32 registers[REGISTER_BYTES / sizeof(u32)];

#define REGISTER(offset) registers[(offset) / sizeof(u32)]

static u64 register_pair(u32 offset)
{
	return (u64)REGISTER(offset + 4) << 32 | REGISTER(offset);
}

static u32 run_command(u32 command)
{
	const u32 config = REGISTER(GPU_PERFCNT_CFG);

	switch (command) {
	case SOFT_RESET:
	case HARD_RESET:
		memset(registers, 0, sizeof(registers));
		slots_reset();
		counters_clear();
		return RESET_DONE;
	case PERFCNT_CLEAR:
		counters_clear();
		return 0;
	case PERFCNT_SAMPLE:
		if (!(config & 0xf))
			return dead_sample_completes ? SAMPLE_DONE : 0;
		counters_dump(register_pair(AS_TRANSTAB(config >> 4 & 0xf)),
			      register_pair(GPU_PERFCNT_BASE));
		return SAMPLE_DONE;
	case CLEAN:
	case CLEAN_INVALIDATE:
		return CLEAN_DONE;
	default:
		return 0;
	}
}

static u32 read_locked(u32 offset)
{
	switch (offset) {
	case GPU_ID:
		return model_shape.gpu_id << 16;
	case GPU_L2_FEATURES:
		return 0x07110206;
	case GPU_TILER_FEATURES:
		return 0x209;
	case GPU_MEM_FEATURES:
		return (model_shape.l2_slices - 1) << 8 | 1;
	case GPU_MMU_FEATURES:
		return 40 << 8 | 48;
	case GPU_AS_PRESENT:
		return 0xff;
	case GPU_JS_PRESENT:
		return 0x7;
	case GPU_INT_STAT:
		return REGISTER(GPU_INT_RAWSTAT) & REGISTER(GPU_INT_MASK);
	case SHADER_PRESENT:
		return model_shape.shader_present;
	case TILER_PRESENT:
		return 1;
	case L2_PRESENT:
		return model_shape.l2_present;
	case JOB_BASE ... MMU_BASE - 1:
		return slots_read(offset);
	default:
		return REGISTER(offset);
	}
}

static void write_locked(u32 offset, u32 value)
{
	switch (offset) {
	case GPU_INT_CLEAR:
		REGISTER(GPU_INT_RAWSTAT) &= ~value;
		break;
	case GPU_CMD:
		value = run_command(value);
		REGISTER(GPU_INT_RAWSTAT) |= value;
		if (read_locked(GPU_INT_STAT))
			model_raise(MODEL_IRQ_GPU);
		break;
	case POWER_ON ... POWER_ON + POWER_SPAN - 1:
		REGISTER(offset - POWER_ON + READY) |= value;
		break;
	case POWER_OFF ... POWER_OFF + POWER_SPAN - 1:
		REGISTER(offset - POWER_OFF + READY) &= ~value;
		break;
	case JOB_BASE ... MMU_BASE - 1:
		slots_write(offset, value);
		break;
	default:
		REGISTER(offset) = value;
	}
}

u32 model_read(u32 offset)
{
	unsigned long flags;
	u32 value;

	if (WARN_ON_ONCE(offset >= REGISTER_BYTES))
		return 0;
	raw_spin_lock_irqsave(&model_lock, flags);
	value = read_locked(offset);
	raw_spin_unlock_irqrestore(&model_lock, flags);
	return value;
}
EXPORT_SYMBOL_GPL(model_read);

void model_write(u32 offset, u32 value)
{
	unsigned long flags;

	if (WARN_ON_ONCE(offset >= REGISTER_BYTES))
		return;
	raw_spin_lock_irqsave(&model_lock, flags);
	write_locked(offset, value);
	raw_spin_unlock_irqrestore(&model_lock, flags);
}
EXPORT_SYMBOL_GPL(model_write);
