/* Submits jobs to panfrost whose head addresses tell the register model what to do with them. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <libdrm/drm.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "model/job_head.h"

#define MAX_IN_FLIGHT 16

/* From Linux's panfrost_drm.h, which Debian does not package for x86. */
struct drm_panfrost_submit {
	uint64_t jc, in_syncs;
	uint32_t in_sync_count, out_sync;
	uint64_t bo_handles;
	uint32_t bo_handle_count, requirements;
};
struct drm_panfrost_create_bo {
	uint32_t size, flags, handle, pad;
	uint64_t offset;
};
#define DRM_IOCTL_PANFROST_CREATE_BO DRM_IOWR(DRM_COMMAND_BASE + 2, struct drm_panfrost_create_bo)
#define DRM_IOCTL_PANFROST_SUBMIT DRM_IOW(DRM_COMMAND_BASE, struct drm_panfrost_submit)
#define PANFROST_JD_REQ_FS 1

static const char usage[] =
	"usage: workload [-n JOBS] [-u MICROSECONDS] [-j JITTER_PERCENT] [-r RATE] [-s SLOTS]\n"
	"  [-q IN_FLIGHT] [-p PAUSE_US] [-F FAULTING_JOB] [-H HANGING_JOB] [-c] [-k] [-t THREAD]\n"
	"  -s  slots to cycle through, such as 0, 1 or 10\n"
	"  -c  each job depends on the one before\n"
	"  -k  die by SIGKILL after the last submission\n"
	"  -t  submit from a thread of this name";

static struct {
	long jobs, duration_us, jitter_percent, rate, in_flight, pause_us, faulting, hanging;
	const char *slots, *thread;
	bool chained, die;
} plan = { .jobs = 100,
	   .duration_us = 1000,
	   .rate = 10,
	   .in_flight = 2,
	   .faulting = -1,
	   .hanging = -1,
	   .slots = "0" };

static int gpu;

static void wait_for(uint32_t syncobj)
{
	struct drm_syncobj_wait wait = { .handles = (uintptr_t)&syncobj,
					 .count_handles = 1,
					 .timeout_nsec = INT64_MAX };

	if (ioctl(gpu, DRM_IOCTL_SYNCOBJ_WAIT, &wait))
		err(1, "SYNCOBJ_WAIT");
}

static uint64_t head_of(long job)
{
	static unsigned int seed = 1;
	const long spread = rand_r(&seed) % (2 * plan.jitter_percent + 1) - plan.jitter_percent;
	uint64_t fate = job == plan.faulting ? JOB_FAULTS : JOB_COMPLETES;

	if (job == plan.hanging)
		fate = JOB_HANGS;
	return JOB_HEAD_MARK | (uint64_t)(plan.duration_us * (100 + spread) / 100) |
	       (uint64_t)plan.rate << JOB_HEAD_RATE_SHIFT | fate << JOB_HEAD_FATE_SHIFT |
	       (uint64_t)getpid() << JOB_HEAD_PID_SHIFT;
}

/* Only a job's buffers keep its address space alive, and a shared one would be a dependency. */
static void submit_with_buffer(struct drm_panfrost_submit submit)
{
	struct drm_panfrost_create_bo buffer = { .size = 4096 };

	if (ioctl(gpu, DRM_IOCTL_PANFROST_CREATE_BO, &buffer))
		err(1, "PANFROST_CREATE_BO");
	submit.bo_handles = (uintptr_t)&buffer.handle;
	submit.bo_handle_count = 1;
	if (ioctl(gpu, DRM_IOCTL_PANFROST_SUBMIT, &submit))
		err(1, "PANFROST_SUBMIT");
	if (ioctl(gpu, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){ .handle = buffer.handle }))
		err(1, "GEM_CLOSE");
}

static void *submit_all(void *unused)
{
	uint32_t syncobjs[MAX_IN_FLIGHT] = { 0 };

	if (plan.thread)
		prctl(PR_SET_NAME, plan.thread);
	for (long i = 0; i < plan.in_flight; i++) {
		struct drm_syncobj_create create = { .flags = DRM_SYNCOBJ_CREATE_SIGNALED };

		if (ioctl(gpu, DRM_IOCTL_SYNCOBJ_CREATE, &create))
			err(1, "SYNCOBJ_CREATE");
		syncobjs[i] = create.handle;
	}
	for (long job = 0; job < plan.jobs; job++) {
		const bool fragment = plan.slots[(size_t)job % strlen(plan.slots)] == '0';
		struct drm_panfrost_submit submit = {
			.jc = head_of(job),
			.out_sync = syncobjs[job % plan.in_flight],
			.in_syncs =
				(uintptr_t)&syncobjs[(job + plan.in_flight - 1) % plan.in_flight],
			.in_sync_count = plan.chained,
			.requirements = fragment ? PANFROST_JD_REQ_FS : 0,
		};

		wait_for(submit.out_sync);
		submit_with_buffer(submit);
		if (plan.pause_us)
			usleep((useconds_t)plan.pause_us);
	}
	if (plan.die)
		kill(getpid(), SIGKILL);
	for (long i = 0; i < plan.in_flight; i++)
		wait_for(syncobjs[i]);
	return unused;
}

int main(int argc, char **argv)
{
	static const char numeric[] = "nujrqpFH";
	long *const numbers[] = { &plan.jobs,	  &plan.duration_us, &plan.jitter_percent,
				  &plan.rate,	  &plan.in_flight,   &plan.pause_us,
				  &plan.faulting, &plan.hanging };
	pthread_t thread;
	int option;

	while ((option = getopt(argc, argv, "n:u:j:r:q:p:F:H:s:t:ck")) != -1) {
		if (strchr(numeric, option))
			*numbers[strchr(numeric, option) - numeric] = strtol(optarg, NULL, 10);
		else if (option == 's')
			plan.slots = optarg;
		else if (option == 't')
			plan.thread = optarg;
		else if (option == 'c')
			plan.chained = true;
		else if (option == 'k')
			plan.die = true;
		else
			errx(2, "%s", usage);
	}
	if (plan.in_flight < 1 || plan.in_flight > MAX_IN_FLIGHT)
		errx(2, "%s", usage);
	gpu = open("/dev/dri/renderD128", O_RDWR);
	if (gpu < 0)
		err(1, "/dev/dri/renderD128");
	if (!plan.thread)
		return submit_all(NULL) != NULL;
	return pthread_create(&thread, NULL, submit_all, NULL) || pthread_join(thread, NULL);
}
