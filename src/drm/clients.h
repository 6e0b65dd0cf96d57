/* What a driver itself counts for each open DRM file, as fdinfo shows it. */
#ifndef GS_DRM_CLIENTS_H
#define GS_DRM_CLIENTS_H

#include "driver/driver.h"

extern const struct gs_family gs_drm_clients_family;

#endif
