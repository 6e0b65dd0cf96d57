#ifndef GS_I915_H
#define GS_I915_H

#include "driver/driver.h"

extern const struct gs_driver gs_i915_driver;
extern const struct gs_family gs_i915_family;

#endif
