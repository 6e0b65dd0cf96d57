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
	assert_in_range(odd.buckets.count, 1, 2000);
	gs_histogram_free(&odd);
	gs_histogram_free(&even);
}

#define TEST cmocka_unit_test

static int test_histogram(void)
{
	const struct CMUnitTest tests[] = {
		TEST(percentiles_are_within_their_stated_error),
	};

	return cmocka_run_group_tests_name("histogram", tests, NULL, NULL);
}

SUITE(test_histogram);
