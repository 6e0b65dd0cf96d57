#include "android/android.h"
#include "devfreq/devfreq.h"
#include "driver/driver.h"
#include "drm_sched/drm_sched.h"
#include "kbase/kbase.h"
#include "kgsl/kgsl.h"
#include "panfrost/panfrost.h"
#include "waits/waits.h"

const struct gs_family *const gs_families[GS_FAMILIES] = {
	[GS_FAMILY_DRM_SCHED] = &gs_drm_sched_family,
	[GS_FAMILY_DEVFREQ] = &gs_devfreq_family,
	[GS_FAMILY_KGSL] = &gs_kgsl_family,
	[GS_FAMILY_WAITS] = &gs_waits_family,
	[GS_FAMILY_KBASE_JM] = &gs_kbase_jm_family,
	[GS_FAMILY_KBASE_CSF] = &gs_kbase_csf_family,
	[GS_FAMILY_WORK_PERIOD] = &gs_work_period_family,
	[GS_FAMILY_GPU_GAUGES] = &gs_gpu_gauges_family,
};

const struct gs_driver *const gs_drivers[] = {
	&gs_panfrost_driver,
	&gs_kgsl_driver,
	&gs_kbase_driver,
	&gs_android_driver, /* the last resort */
	NULL,
};
