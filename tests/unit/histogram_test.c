#include "unit.h"

static void percentiles_are_within_their_stated_error(void **state)
{
	struct gs_histogram odd = { 0 }, even = { 0 };

	(void)state;
	assert_int_equal(gs_histogram_percentile(&odd, 50), GS_UNKNOWN);
	for (uint64_t i = 1; i <= 100000; i++)
		gs_histogram_add(i % 2 ? &odd : &even, i * i);
	gs_histogram_merge(&odd, &even);
	for (unsigned percent = 1; percent < 100; percent++) {
		const uint64_t exact = UINT64_C(1000000) * percent * percent;

		assert_in_range(gs_histogram_percentile(&odd, percent), exact - exact / 125,
				exact + exact / 125);
	}
	assert_int_equal(gs_histogram_percentile(&odd, 100), UINT64_C(10000000000));
	assert_in_range(odd.used_slots, 1, 2000);
	gs_histogram_free(&odd);
	gs_histogram_free(&even);
}

static void a_few_values_merge_like_many(void **state)
{
	static const uint64_t values[] = { 5, 5, 0, 127, 128, 1000, 1000, GS_SECOND, UINT64_MAX };

	(void)state;
	for (size_t count = 1; count <= GS_COUNT_OF(values); count++) {
		for (size_t cut = 0; cut <= count; cut++) {
			struct gs_histogram whole = { 0 }, first = { 0 }, second = { 0 };
			uint64_t small = 0;

			for (size_t i = 0; i < count; i++) {
				gs_histogram_add(&whole, values[i]);
				gs_histogram_add(i < cut ? &first : &second, values[i]);
				small += values[i] < 128;
			}
			gs_histogram_merge(&first, &second);
			for (unsigned percent = 1; percent <= 100; percent++)
				assert_int_equal(gs_histogram_percentile(&first, percent),
						 gs_histogram_percentile(&whole, percent));
			assert_int_equal(gs_histogram_percentile(&first, 1), count > 2 ? 0 : 5);
			assert_int_equal(gs_histogram_count_below(&first, 128), small);
			gs_histogram_free(&whole);
			gs_histogram_free(&first);
			gs_histogram_free(&second);
		}
	}
}

#define TEST cmocka_unit_test

static int test_histogram(void)
{
	const struct CMUnitTest tests[] = {
		TEST(percentiles_are_within_their_stated_error),
		TEST(a_few_values_merge_like_many),
	};

	return cmocka_run_group_tests_name("histogram", tests, NULL, NULL);
}

SUITE(test_histogram);
