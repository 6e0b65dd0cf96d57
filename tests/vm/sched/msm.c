/* msm's clock, parameters, and the counter stream of Linux 7.3, for an Adreno 630. */
#include <drm/msm_drm.h>
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "standin.h"

#define TICKS_AT_BOOT 5854915894ULL
#define MOST_COUNTERS 64
#define STREAM 1

const struct msm_tracers *standin_msm_tracers;
EXPORT_SYMBOL(standin_msm_tracers);

static bool counters = true;
module_param(counters, bool, 0600);

struct group_request {
	char name[16];
	u32 count, pad;
	u64 countables;
};

static const struct group {
	const char *name;
	u32 slots;
} groups[] = { { "CP", 13 }, { "VFD", 8 }, { "TP", 12 }, { "SP", 24 }, { "RB", 8 }, { "VSC", 2 } };

static struct stream {
	struct gpu *gpu; /* NULL while it is not open */
	struct hrtimer timer;
	u64 period_ns;
	u32 countables[MOST_COUNTERS], count, serial;
	char *buffer;
	size_t size, written, read;
} stream;
static DECLARE_WAIT_QUEUE_HEAD(readers);

static u64 ticks_at(u64 time_ns)
{
	return TICKS_AT_BOOT + time_ns * 12 / 625;
}

struct msm_job_facts msm_facts(const struct job *job, u64 time_ns)
{
	return (struct msm_job_facts){ .tid = job->tid,
				       .id = job->id,
				       .ring = job->ring->plan - job->ring->gpu->plan->rings,
				       .seqno = job->fence ? job->fence->seqno : 0,
				       .ticks = ticks_at(time_ns),
				       .end_ticks = ticks_at(job->end_ns) };
}

int msm_get_param(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct gpu *gpu = drm->dev_private;
	struct drm_msm_param *request = data;

	if (request->pipe != MSM_PIPE_3D0)
		return -EINVAL;
	if (!gpu->cores[0])
		return -ENXIO;
	if (request->param == MSM_PARAM_GPU_ID)
		request->value = 630;
	else if (request->param == MSM_PARAM_CHIP_ID)
		request->value = 0x06030001;
	else if (request->param == MSM_PARAM_TIMESTAMP)
		request->value = ticks_at(ktime_get_ns());
	else
		return -EINVAL;
	return 0;
}

int msm_set_param(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_msm_param *request = data;

	return request->pipe == MSM_PIPE_3D0 && request->param == MSM_PARAM_SYSPROF &&
			       request->value <= 2 ?
		       0 :
		       -EINVAL;
}

static void write_number(u64 number)
{
	memcpy(stream.buffer + stream.written % stream.size, &number, sizeof(number));
	stream.written += sizeof(number);
}

static enum hrtimer_restart take_sample(struct hrtimer *timer)
{
	spin_lock(&hardware_lock);
	if (stream.written - stream.read + (2 + stream.count) * sizeof(u64) >= stream.size) {
		stream.serial = 0;
	} else {
		const u64 work = hardware_work(stream.gpu);

		write_number(ticks_at(ktime_get_ns()));
		write_number(stream.serial++);
		for (u32 i = 0; i < stream.count; i++)
			write_number(work / NSEC_PER_USEC * (1 + stream.countables[i]));
	}
	spin_unlock(&hardware_lock);
	wake_up_all(&readers);
	hrtimer_forward_now(timer, ns_to_ktime(stream.period_ns));
	return HRTIMER_RESTART;
}

/* Like the real one, it stops at the end of the buffer. */
static ssize_t read_stream(struct file *file, char __user *into, size_t size, loff_t *at)
{
	const size_t from = stream.read % stream.size;

	if (!(file->f_flags & O_NONBLOCK) &&
	    wait_event_interruptible(readers, stream.written > stream.read))
		return -ERESTARTSYS;
	size = min3(size, READ_ONCE(stream.written) - stream.read, stream.size - from);
	if (!size)
		return -EAGAIN;
	if (copy_to_user(into, stream.buffer + from, size))
		return -EFAULT;
	stream.read += size;
	return (ssize_t)size;
}

static __poll_t poll_stream(struct file *file, poll_table *table)
{
	poll_wait(file, &readers, table);
	return stream.written > stream.read ? EPOLLIN : 0;
}

static int close_stream(struct inode *inode, struct file *file)
{
	hrtimer_cancel(&stream.timer);
	kfree(stream.buffer);
	stream.gpu = NULL;
	return 0;
}

static const struct file_operations stream_ops = {
	.owner = THIS_MODULE, .read = read_stream, .poll = poll_stream, .release = close_stream
};

static int take_group(u64 address, bool streams, struct stream *into)
{
	struct group_request request;

	if (copy_from_user(&request, u64_to_user_ptr(address), sizeof(request)))
		return -EFAULT;
	for (const struct group *group = groups; group < groups + ARRAY_SIZE(groups); group++) {
		if (strncmp(group->name, request.name, sizeof(request.name)) != 0)
			continue;
		if (request.count > group->slots || into->count + request.count > MOST_COUNTERS)
			return -EINVAL;
		if (!streams)
			return request.countables ? -EINVAL : 0;
		if (copy_from_user(into->countables + into->count,
				   u64_to_user_ptr(request.countables),
				   request.count * sizeof(u32)))
			return -EFAULT;
		into->count += request.count;
		return 0;
	}
	return -EINVAL;
}

int msm_configure_counters(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct msm_counter_config *request = data;
	const bool streams = request->flags & STREAM;
	struct stream wanted = { .gpu = drm->dev_private,
				 .period_ns = request->period_ns,
				 .size = 1UL << request->buffer_shift };
	int result = 0;

	if (!counters || streams != !!request->period_ns)
		return -EINVAL;
	if (streams && stream.gpu)
		return -EBUSY;
	for (u64 i = 0; !result && i < request->group_count; i++)
		result = take_group(request->groups + i * request->group_stride, streams, &wanted);
	if (result || !streams)
		return result;
	stream = wanted;
	stream.buffer = kmalloc(stream.size, GFP_KERNEL | __GFP_NOFAIL);
	hrtimer_init(&stream.timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	stream.timer.function = take_sample;
	hrtimer_start(&stream.timer, ns_to_ktime(stream.period_ns), HRTIMER_MODE_REL);
	return anon_inode_getfd("[msm_perfcntrs]", &stream_ops, NULL, O_CLOEXEC);
}
