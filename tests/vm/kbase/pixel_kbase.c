/* A job manager with no ktrace events, as on the first Pixel 6 kernel. */
#define RELEASE 32
#define GATOR
#include "event_set.h"
