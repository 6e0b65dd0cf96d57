/* CSF before work periods, with the slot events under their first names. */
#define RELEASE 32
#define CSF
#define KTRACE
#include "event_set.h"
