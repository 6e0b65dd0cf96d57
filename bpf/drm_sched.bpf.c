/* The DRM scheduler family. The loader switches on one source's programs, as the kernel allows. */
#include "drm_sched_btf.h"
#include "drm_sched_tracefs.h"
