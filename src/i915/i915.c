#include "i915/i915.h"

static void find_devices(struct gs_session *session)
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

const struct gs_family gs_i915_family = { .name = "i915", .create_decoder = create_decoder };
const struct gs_driver gs_i915_driver = { .name = "i915", .find_devices = find_devices };
