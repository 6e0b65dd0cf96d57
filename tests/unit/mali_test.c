#include "mali/mali.h"
#include "unit.h"

static const struct gs_mali_engines engines = { { 1, 2, 0 }, 1, 2 };

static void a_sparse_core_mask_keeps_its_holes(void **state)
{
	const uint16_t cores[] = { 4, 6, 20, 22 };
	struct gs_mali_layout layout;

	(void)state;
	gs_mali_layout(&(struct gs_mali_shape){ 0x9091, 0x50005, 1, 2 }, &layout);
	assert_int_equal(layout.word_count * 4, 5888);
	assert_int_equal(layout.blocks[GS_MALI_SHADER].count, 4);
	assert_memory_equal(layout.blocks[GS_MALI_SHADER].positions, cores, sizeof(cores));
}

static void a_v4_dump_has_room_for_every_core_group(void **state)
{
	struct gs_mali_layout layout;

	(void)state;
	gs_mali_layout(&(struct gs_mali_shape){ 0x620, 0x3f, 0x11, 1 }, &layout);
	assert_int_equal(layout.word_count * 4, 2 * 8 * 256);
	assert_int_equal(layout.blocks[GS_MALI_SHADER].count, 4);
	assert_int_equal(layout.blocks[GS_MALI_FRONTEND].positions[0], 7);
}

static void every_gpu_that_panfrost_drives_has_a_table(void **state)
{
	static const uint32_t ids[] = { 0x600,	0x620,	0x720,	0x750,	0x820,	0x830,
					0x860,	0x880,	0x6000, 0x6221, 0x7090, 0x7211,
					0x7212, 0x7402, 0x7093, 0x9091, 0x9093, 0x9004 };

	(void)state;
	for (size_t i = 0; i < GS_COUNT_OF(ids); i++) {
		gs_counter_list counters = { 0 };
		unsigned usual = 0;

		assert_true(gs_mali_list_counters(&(struct gs_mali_shape){ ids[i], 1, 1, 1 },
						  &engines, &counters));
		GS_FOR_EACH(counter, &counters)
			usual += counter->meaning[0] != '\0';
		assert_in_range(counters.count, 60, 200);
		assert_int_equal(usual, 8);
		free(counters.items);
	}
}

static void a_full_counter_leaves_no_upper_bound(void **state)
{
	uint32_t words[4 * GS_MALI_BLOCK_WORDS] = { [0] = UINT32_MAX };
	struct bench *bench = *state;

	span(bench, bench->a, NULL, LEFT, 110, 190);
	gs_mali_decode_dump(at(bench, 200), bench->device,
			    &(struct gs_mali_shape){ 0x7212, 1, 1, 1 },
			    &(struct gs_reply){ .since_ns = 100 * GS_US,
						.entry_ns = 200 * GS_US,
						.word_count = GS_COUNT_OF(words),
						.words = words });
	gs_timeline_finish(&bench->timeline);
	assert_int_equal(gs_contexts_estimate(&bench->a, 1, ANY).low, UINT32_MAX);
	assert_int_equal(gs_contexts_estimate(&bench->a, 1, ANY).high, GS_UNKNOWN);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_counting_bench, close_bench)

static int test_mali(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_sparse_core_mask_keeps_its_holes),
		TEST(a_v4_dump_has_room_for_every_core_group),
		TEST(every_gpu_that_panfrost_drives_has_a_table),
		TEST(a_full_counter_leaves_no_upper_bound),
	};

	return cmocka_run_group_tests_name("mali", tests, NULL, NULL);
}

SUITE(test_mali);
