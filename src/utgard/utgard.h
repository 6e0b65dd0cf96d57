#ifndef GS_UTGARD_H
#define GS_UTGARD_H

#include "driver/driver.h"

extern const struct gs_driver gs_utgard_driver;
extern const struct gs_family gs_utgard_family;

#endif
