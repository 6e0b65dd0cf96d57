#include "devfreq/devfreq.h"
#include "driver/driver.h"
#include "drm_sched/drm_sched.h"
#include "kgsl/kgsl.h"
#include "panfrost/panfrost.h"
#include "waits/waits.h"

const struct gs_family *const gs_families[GS_FAMILIES] = {
	[GS_FAMILY_DRM_SCHED] = &gs_drm_sched_family,
	[GS_FAMILY_DEVFREQ] = &gs_devfreq_family,
	[GS_FAMILY_KGSL] = &gs_kgsl_family,
	[GS_FAMILY_WAITS] = &gs_waits_family,
};

const struct gs_driver *const gs_drivers[] = {
	&gs_panfrost_driver,
	&gs_kgsl_driver,
	NULL,
};
