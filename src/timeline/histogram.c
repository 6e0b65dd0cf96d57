#include "timeline/histogram.h"

#include <string.h>

#define SIGNIFICANT_BITS 7

struct gs_bucket {
	uint64_t middle;
	uint64_t count;
};

static uint64_t middle_of_bucket(uint64_t value)
{
	const int spare_bits = 64 - __builtin_clzll(value | 1) - SIGNIFICANT_BITS;

	if (spare_bits <= 0)
		return value;
	return value >> spare_bits << spare_bits | UINT64_C(1) << (spare_bits - 1);
}

static void add_bucket(struct gs_histogram *histogram, struct gs_bucket bucket)
{
	size_t low = 0, high = histogram->buckets.count;

	histogram->count += bucket.count;
	while (low < high) {
		const size_t probe = (low + high) / 2;
		struct gs_bucket *found = &histogram->buckets.items[probe];

		if (found->middle == bucket.middle) {
			found->count += bucket.count;
			return;
		}
		if (found->middle < bucket.middle)
			low = probe + 1;
		else
			high = probe;
	}
	GS_RESERVE(&histogram->buckets, histogram->buckets.count + 1);
	memmove(&histogram->buckets.items[low + 1], &histogram->buckets.items[low],
		(histogram->buckets.count++ - low) * sizeof(bucket));
	histogram->buckets.items[low] = bucket;
}

static void widen(struct gs_histogram *histogram, uint64_t min, uint64_t max)
{
	histogram->min = histogram->count ? gs_min(histogram->min, min) : min;
	histogram->max = gs_max(histogram->max, max);
}

void gs_histogram_add(struct gs_histogram *histogram, uint64_t value)
{
	widen(histogram, value, value);
	add_bucket(histogram, (struct gs_bucket){ middle_of_bucket(value), 1 });
}

void gs_histogram_merge(struct gs_histogram *into, const struct gs_histogram *from)
{
	if (from->count)
		widen(into, from->min, from->max);
	GS_FOR_EACH(bucket, &from->buckets)
		add_bucket(into, *bucket);
}

uint64_t gs_histogram_percentile(const struct gs_histogram *histogram, unsigned percent)
{
	const uint64_t rank = (histogram->count * percent + 99) / 100;
	uint64_t seen = 0;

	if (histogram->count && rank == histogram->count)
		return histogram->max;
	GS_FOR_EACH(bucket, &histogram->buckets) {
		seen += bucket->count;
		if (seen >= rank)
			return gs_max(histogram->min, gs_min(histogram->max, bucket->middle));
	}
	return GS_UNKNOWN;
}

uint64_t gs_histogram_count_below(const struct gs_histogram *histogram, uint64_t limit)
{
	uint64_t count = 0;

	GS_FOR_EACH(bucket, &histogram->buckets)
		count += bucket->middle < limit ? bucket->count : 0;
	return count;
}

void gs_histogram_free(struct gs_histogram *histogram)
{
	free(histogram->buckets.items);
	*histogram = (struct gs_histogram){ 0 };
}
