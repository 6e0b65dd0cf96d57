/* The DRM scheduler's events, shared by every driver that is built on it. */
#ifndef GS_DRM_SCHED_H
#define GS_DRM_SCHED_H

#include "driver/driver.h"
#include "drm_sched_events.h"

/* How one driver uses the scheduler. Its rings must each run their jobs in order. */
struct gs_sched_profile {
	struct gs_sched_ring {
		const char *name;
		int engine; /* GS_NO_ENGINE where several engines share the name */
	} rings[4];
	/* Its hardware fences' timelines are named this, then the engine's number. */
	const char *hardware_timeline;
	/* A job that holds its engine this long is reset. */
	uint64_t timeout_ns;
};

extern const struct gs_family gs_drm_sched_family;

struct gs_decoder *gs_sched_create_decoder(struct gs_decoding *decoding);
/* Whose jobs a fence context stands for; NULL if it is no traced GPU's. */
struct gs_context *gs_sched_fence_owner(const struct gs_decoding *decoding, uint32_t context);

#endif
