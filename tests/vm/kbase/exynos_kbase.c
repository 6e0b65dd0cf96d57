/* sysgraph alone, in its first numbering, as on an Exynos 2100. */
#define RELEASE 26
#include "event_set.h"
