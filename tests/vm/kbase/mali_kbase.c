/* A job manager with every event, as on a recent Pixel or a Rockchip board. */
#define RELEASE 50
#define GATOR
#define KTRACE
#define PERIODS
#define GAUGES
#include "event_set.h"
