/* CSF with every source. It lists the job manager's events too, as the real one does. */
#define RELEASE 50
#define CSF
#define GATOR
#define KTRACE
#define PERIODS
#include "event_set.h"
