/* Mainline Linux's driver for Adreno GPUs. */
#ifndef GS_MSM_H
#define GS_MSM_H

#include "driver/driver.h"

extern const struct gs_driver gs_msm_driver;
extern const struct gs_family gs_msm_family;

#endif
