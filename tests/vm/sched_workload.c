/*
 * sched_workload [-n FRAMES] [-q DEPTH] [-u MICROSECONDS] [-r RATE] [-f FRAME] [-l MILLISECONDS]
 *                NODE RING...
 * A frame is a job on each ring, each after the one before. It waits for every DEPTH frames; the
 * first job of frame -f faults; and it lingers for -l before it closes the node.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sched/requests.h"

struct plan {
	unsigned frames, depth, duration_us, rate, faulty_frame, linger_ms;
};

static struct plan read_options(int argc, char **argv)
{
	struct plan plan = { .frames = 24, .depth = 4, .duration_us = 1000, .rate = 1 };

	for (int option; (option = getopt(argc, argv, "n:q:u:r:f:l:")) != -1;) {
		unsigned *const values[128] = {
			['n'] = &plan.frames, ['q'] = &plan.depth,	  ['u'] = &plan.duration_us,
			['r'] = &plan.rate,   ['f'] = &plan.faulty_frame, ['l'] = &plan.linger_ms
		};

		if (!values[option])
			exit(2);
		*values[option] = (unsigned)strtoul(optarg, NULL, 10);
	}
	if (optind + 2 > argc || !plan.depth)
		errx(2, "name a node and at least one ring, and give no depth of 0");
	return plan;
}

int main(int argc, char **argv)
{
	const struct plan plan = read_options(argc, argv);
	const int gpu = open(argv[optind], O_RDWR | O_CLOEXEC), first = optind + 1;

	if (gpu < 0)
		err(1, "%s", argv[optind]);
	for (unsigned frame = 1; frame <= plan.frames; frame++) {
		for (int ring = first; ring < argc; ring++) {
			struct standin_submit job = { .duration_us =
							      plan.duration_us + frame % 5 * 170,
						      .rate = plan.rate };

			snprintf(job.ring, sizeof(job.ring), "%s", argv[ring]);
			if (ring > first)
				job.flags |= STANDIN_AFTER_PREVIOUS;
			if (ring == first && frame == plan.faulty_frame)
				job.flags |= STANDIN_FAULT;
			if (ring == argc - 1 && (frame % plan.depth == 0 || frame == plan.frames))
				job.flags |= STANDIN_WAIT;
			if (ioctl(gpu, STANDIN_SUBMIT, &job))
				err(1, "%s", argv[ring]);
		}
	}
	usleep(plan.linger_ms * 1000);
	return 0;
}
