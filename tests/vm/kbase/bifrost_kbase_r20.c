/* Before sysgraph, and before the ktrace events named a context. */
#define RELEASE 20
#define GATOR
#define KTRACE
#include "event_set.h"
