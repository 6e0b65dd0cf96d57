/* A vendor put two time fields into the middle of each batch record. */
#define VENDOR
#include "layout.h"
