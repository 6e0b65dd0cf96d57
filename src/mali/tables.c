/* Reads data/mali-counters.txt, which the build turns into an array of lines. */
#include <string.h>

#include "base/words.h"
#include "mali/mali.h"

static const char *const lines[] = {
#include "mali-counters.inc"
};

static const char *const block_names[GS_MALI_BLOCKS] = { "frontend", "tiler", "memory", "shader" };

/* Tables compare by their place on the "tables" line. */
static ptrdiff_t table_rank(const char *name)
{
	for (size_t i = 0; i < GS_COUNT_OF(lines); i++)
		if (gs_after(lines[i], "tables"))
			return strstr(lines[i], name) - lines[i];
	return 0;
}

/* The GPU's line, from its model name on. */
static const char *find_gpu(uint32_t product_id)
{
	for (size_t i = 0; i < GS_COUNT_OF(lines); i++) {
		const char *rest = gs_after(lines[i], "gpu");
		char *end;

		if (rest && strtoul(rest, &end, 16) == gs_mali_product(product_id))
			return end + 1;
	}
	return NULL;
}

bool gs_mali_model_name(uint32_t product_id, char *name, size_t size)
{
	const char *gpu = find_gpu(product_id);

	if (gpu)
		gs_take_word(gpu, " ", name, size);
	return gpu;
}

static bool lists_table(const char *ranges, ptrdiff_t table)
{
	while (*ranges) {
		char range[24], first[12];
		const char *last;

		ranges = gs_take_word(ranges, ",", range, sizeof(range));
		last = gs_take_word(range, "-", first, sizeof(first));
		if (table >= table_rank(first) && table <= table_rank(*last ? last : first))
			return true;
	}
	return false;
}

/* From "WORD=TABLES ...". Gives 0, a header word, if the table lacks the counter. */
static unsigned word_in_table(const char *places, ptrdiff_t table)
{
	while (*places) {
		char place[128], *ranges;
		unsigned word;

		places = gs_take_word(places, " ", place, sizeof(place));
		word = (unsigned)strtoul(place, &ranges, 10);
		if (lists_table(ranges + 1, table))
			return word;
	}
	return 0;
}

static void classify(struct gs_counter *counter, enum gs_mali_block block,
		     const struct gs_mali_engines *engines)
{
	const char *name = counter->name;

	counter->engines = GS_ANY_ENGINE;
	if (block == GS_MALI_FRONTEND && !strncmp(name, "JS", 2))
		counter->engines = engines->slots[name[2] - '0'];
	else if (block == GS_MALI_SHADER && !strncmp(name, "FRAG_", 5))
		counter->engines = engines->fragment;
	else if (block == GS_MALI_TILER || !strncmp(name, "COMPUTE_", 8))
		counter->engines = engines->non_fragment;
	/* A dump itself wakes the job manager and goes through the MMU and the L2. */
	counter->ticks_while_idle = block != GS_MALI_SHADER && counter->engines == GS_ANY_ENGINE;
	counter->per_shader_core = block == GS_MALI_SHADER;
	counter->block = block_names[block];
}

static void mark_default(gs_counter_list *counters, size_t first, const char *rest)
{
	for (size_t i = first; i < counters->count; i++) {
		const char *meaning = gs_after(rest, counters->items[i].name);

		if (meaning)
			GS_COPY_TEXT(counters->items[i].meaning, meaning);
	}
}

bool gs_mali_list_counters(const struct gs_mali_shape *shape, const struct gs_mali_engines *engines,
			   gs_counter_list *counters)
{
	const char *gpu = find_gpu(shape->product_id), *rest;
	enum gs_mali_block block = GS_MALI_FRONTEND;
	const size_t first = counters->count;
	struct gs_mali_layout layout;
	ptrdiff_t table;

	if (!gpu)
		return false;
	table = table_rank(strchr(gpu, ' ') + 1);
	gs_mali_layout(shape, &layout);
	for (size_t i = 0; i < GS_COUNT_OF(lines); i++) {
		struct gs_counter counter = { 0 };
		unsigned word;

		for (int b = 0; (rest = gs_after(lines[i], "block")) && b < GS_MALI_BLOCKS; b++)
			if (!strcmp(rest, block_names[b]))
				block = b;
		if ((rest = gs_after(lines[i], "default")))
			mark_default(counters, first, rest);
		if (!(rest = gs_after(lines[i], "counter")))
			continue;
		rest = gs_take_word(rest, " ", counter.name, sizeof(counter.name));
		rest = gs_take_word(rest, " ", counter.unit, sizeof(counter.unit));
		word = word_in_table(rest, table);
		if (!word)
			continue;
		counter.address = block * GS_MALI_BLOCK_WORDS + word;
		counter.instances = layout.blocks[block].count;
		classify(&counter, block, engines);
		GS_PUSH(counters, counter);
	}
	return true;
}
