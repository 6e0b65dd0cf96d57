/* The DRM scheduler family. The loader switches on the programs of one source that this kernel has.
 */
#include "drm_sched_btf.h"
#include "drm_sched_tracefs.h"
