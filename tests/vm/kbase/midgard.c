/* The gator events alone, in their first layout. This module gets no BTF on Linux 6.1. */
#define RELEASE 16
#define GATOR
#include "event_set.h"
