/* A driver that gives only what Android asks for. */
#define RELEASE 0
#define CSF
#define PERIODS
#define GAUGES
#include "event_set.h"
