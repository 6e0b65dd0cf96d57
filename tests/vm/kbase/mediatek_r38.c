/* CSF as MediaTek builds it: no ktrace events, and too old for work periods. */
#define RELEASE 38
#define CSF
#define GATOR
#define GAUGES
#include "event_set.h"
