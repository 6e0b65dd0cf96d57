/* What Mali GPUs share under any driver: their names, counter tables and dump layout. */
#ifndef GS_MALI_H
#define GS_MALI_H

#include "timeline/timeline.h"

#define GS_MALI_BLOCK_WORDS 64
#define GS_MALI_MOST_INSTANCES 64

enum gs_mali_block {
	GS_MALI_FRONTEND,
	GS_MALI_TILER,
	GS_MALI_MEMORY,
	GS_MALI_SHADER,
	GS_MALI_BLOCKS
};

struct gs_mali_shape {
	uint32_t product_id;
	uint64_t shader_present;
	uint64_t l2_present;
	unsigned l2_slices;
};

/* Where each instance of each block is in a dump, in blocks. */
struct gs_mali_layout {
	size_t word_count;
	struct gs_mali_instances {
		unsigned count;
		uint16_t positions[GS_MALI_MOST_INSTANCES];
	} blocks[GS_MALI_BLOCKS];
};

/* The engines, as bits, on which the driver runs each kind of work. */
struct gs_mali_engines {
	uint32_t slots[3];
	uint32_t fragment, non_fragment;
};

/* The id with the bits that tell only a revision masked off. */
uint32_t gs_mali_product(uint32_t product_id);
void gs_mali_layout(const struct gs_mali_shape *shape, struct gs_mali_layout *layout);

/* False for a GPU that is not in the tables. */
bool gs_mali_model_name(uint32_t product_id, char *name, size_t size);
bool gs_mali_list_counters(const struct gs_mali_shape *shape, const struct gs_mali_engines *engines,
			   gs_counter_list *counters);

/* Picks the device's counters out of a dump, which holds the counts since the one before. */
void gs_mali_decode_dump(struct gs_timeline *timeline, struct gs_device *device,
			 const struct gs_mali_shape *shape, const struct gs_reply *reply);

#endif
