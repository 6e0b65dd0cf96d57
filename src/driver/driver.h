/* What a driver and a family of tracepoints each provide. Neither ever prints. */
#ifndef GS_DRIVER_H
#define GS_DRIVER_H

#include "timeline/timeline.h"

struct bpf_object;
struct bpf_object_open_opts;
struct gs_sched_profile;

/* A device together with its driver. */
struct gs_gpu {
	const struct gs_driver *driver;
	struct gs_device_facts facts;
	struct gs_device *device;
};

/* What decoders work on. */
struct gs_decoding {
	struct gs_timeline *timeline;
	bool imported;
	size_t gpu_count;
	struct gs_gpu gpus[GS_MAX_DEVICES];
};

struct gs_decoder {
	void (*decode)(struct gs_decoder *self, const struct gs_event *event);
	void (*destroy)(struct gs_decoder *self);
};

/* Does a driver's counter I/O, on a thread of its own. Calls give 0 or a negative errno. */
struct gs_poller {
	/* Fills `words` with the counts since the previous read. */
	int (*read)(struct gs_poller *self, uint32_t *words);
	/* Starts counting afresh after a failed read. */
	int (*restart)(struct gs_poller *self);
	/* Also puts back any switch that was flipped. */
	void (*close)(struct gs_poller *self);
	size_t word_count;
	const char *side_effects; /* of the switch that was flipped, if any */
};

struct gs_driver {
	const char *name;
	uint32_t families; /* a bit for each gs_family_id */
	const struct gs_sched_profile *scheduler;
	/* A type of the driver's that the `bpf` source reads, and the module that has it. */
	const char *btf_type, *btf_module;

	void (*find_devices)(struct gs_session *session);
	int (*open_poller)(const struct gs_device_facts *facts, bool unlock,
			   struct gs_poller **poller, struct gs_error *error);

	/* The rest do no I/O. An imported trace gives no facts but the bus name. */
	void (*describe)(const struct gs_device_facts *facts, struct gs_device *device);
	int (*list_counters)(const struct gs_device_facts *facts, gs_counter_list *counters,
			     struct gs_error *error);
	void (*decode_reply)(struct gs_timeline *timeline, const struct gs_gpu *gpu,
			     const struct gs_reply *reply);
};

enum gs_text_form { GS_DECIMAL, GS_POINTER, GS_WORD };

/* In ftrace text, the field `index` follows `prefix`. A tracepoint's keys come in printed order. */
struct gs_text_key {
	const char *prefix;
	unsigned index;
	enum gs_text_form form;
};

struct gs_tracepoint {
	const char *system, *name, *module;
	unsigned event;
	struct gs_text_key keys[8];
};

/* An opened BPF skeleton. */
struct gs_bpf_skeleton {
	struct bpf_object *object;
	void (*destroy)(struct gs_bpf_skeleton *self);
};

struct gs_family {
	const char *name;
	bool optional; /* tracing goes on without it */
	const struct gs_event_type *events;
	size_t event_count;
	uint32_t job_events; /* a bit for each event without which there are no whole jobs */
	const struct gs_tracepoint *tracepoints;
	size_t tracepoint_count;
	struct gs_decoder *(*create_decoder)(struct gs_decoding *decoding);
	/* NULL, with errno set, on failure. */
	struct gs_bpf_skeleton *(*open_skeleton)(const struct bpf_object_open_opts *options);
};

extern const struct gs_family *const gs_families[GS_FAMILIES];
/* Ends with NULL. */
extern const struct gs_driver *const gs_drivers[];

const struct gs_driver *gs_driver_named(const char *name);
/* Adds every GPU of this machine to the session; fails if there is none. */
int gs_find_devices(struct gs_session *session, struct gs_error *error);

struct gs_gpu *gs_decoding_add_gpu(struct gs_decoding *decoding, const struct gs_driver *driver,
				   const struct gs_device_facts *facts);
/* NULL if there is no such GPU, or no telling which. An imported trace gains GPUs as they show. */
struct gs_gpu *gs_decoding_find_gpu(struct gs_decoding *decoding, const struct gs_driver *driver,
				    const char *bus_name);

#endif
