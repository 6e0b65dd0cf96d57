#define LOW_LEVEL_TRACEPOINTS
#include "device.h"
