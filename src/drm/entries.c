/* The registry's entries for the scheduler's other drivers, which find no device yet. */
#include "drm/clients.h"
#include "drm_sched/generic.h"
#include "lima/lima.h"
#include "msm/msm.h"
#include "panthor/panthor.h"

static void find_none(struct gs_session *session)
{
	(void)session;
}

static void destroy(struct gs_decoder *decoder)
{
	free(decoder);
}

static struct gs_decoder *create_decoder(struct gs_decoding *decoding)
{
	struct gs_decoder *decoder = GS_NEW(struct gs_decoder);

	(void)decoding;
	decoder->destroy = destroy;
	return decoder;
}

const struct gs_driver gs_panthor_driver = { .name = "panthor", .find_devices = find_none };
const struct gs_driver gs_lima_driver = { .name = "lima", .find_devices = find_none };
const struct gs_driver gs_msm_driver = { .name = "msm", .find_devices = find_none };
const struct gs_driver gs_amdgpu_driver = { .name = "amdgpu", .find_devices = find_none };
const struct gs_driver gs_xe_driver = { .name = "xe", .find_devices = find_none };
const struct gs_driver gs_v3d_driver = { .name = "v3d", .find_devices = find_none };
const struct gs_driver gs_etnaviv_driver = { .name = "etnaviv", .find_devices = find_none };
const struct gs_driver gs_other_sched_driver = { .name = "drm_sched", .find_devices = find_none };
const struct gs_family gs_msm_family = { .name = "msm", .create_decoder = create_decoder };
const struct gs_family gs_drm_clients_family = { .name = "fdinfo",
						 .create_decoder = create_decoder };
