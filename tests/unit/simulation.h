/* A seeded GPU with the bench's two engines, which knows the truth and plays a decoder's part. */
#ifndef SIMULATION_H
#define SIMULATION_H

#include "unit.h"

#define EITHER_ENGINE 2

/* One context. It has one job in flight at a time. */
struct client {
	uint32_t pid;
	int engine;
	uint64_t job_us, pause_us;
	double rate;	   /* counts a nanosecond */
	uint64_t phase_us; /* within the frame, if there is one */
};

/* Noises are the greatest parts by which things vary. */
struct scene {
	unsigned seed;
	GS_VECTOR(struct client) clients;
	uint64_t duration_ms, interval_us;
	double length_noise, rate_noise, noise_within_jobs;
	double idle_rate;	      /* of IDLING */
	uint64_t frame_us;	      /* if set, jobs are submitted only at its multiples */
	bool halves;		      /* each rate does, at some time in mid-run */
	bool clock_changes;	      /* between 200 and 800 MHz */
	bool follows_clock;	      /* the rates do */
	double overlap_loss;	      /* of a rate, while the other engine runs too */
	bool shows_only_intervals;    /* late, padded with idle time, and with no jobs */
	struct gs_interval lost_time; /* job events in it are lost */
};

struct true_job {
	size_t client;
	int engine;
	uint64_t dispatch_ns, start_ns, end_ns, done_ns;
	uint64_t count;
	struct gs_job *job;
};

struct true_sample {
	uint64_t entry_ns, taken_ns, return_ns;
	uint64_t values[COUNTERS];
};

struct simulation {
	const struct scene *scene;
	GS_VECTOR(struct true_job) jobs; /* a job's seqno is its index */
	GS_VECTOR(struct true_sample) samples;
	struct bench *bench;
	struct gs_context **contexts; /* by client */
	struct gs_consumer decoder;
};

double random_part(unsigned *seed); /* from 0 to 1 */
/* Runs to the end. The `arrival` seed decides only how late and out of order the inputs come. */
void simulate(struct simulation *simulation, const struct scene *scene, unsigned arrival);
uint64_t true_job_count(const struct true_job *job, size_t counter);
uint64_t true_client_count(const struct simulation *simulation, size_t client, size_t counter);
void close_simulation(struct simulation *simulation);

#endif
