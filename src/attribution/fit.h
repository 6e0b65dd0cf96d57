/*
 * Fits one counter's rates to the horizon; docs/attribution.md has the method. The only arithmetic
 * is + - * /, in a fixed order and unfused, so that every architecture gives the same bits.
 */
#ifndef GS_FIT_H
#define GS_FIT_H

#include "attribution/horizon.h"
#include "attribution/law.h"

/* All zeroes is one that has not been made. */
struct gs_fit {
	struct gs_law law; /* carried from each fit to the next */
	bool made;	   /* else the rest means nothing */
	/* By column, and for GS_NO_COLUMN. */
	double rates[GS_MOST_COLUMNS + 1];
	bool determined[GS_MOST_COLUMNS + 1]; /* else the rate is in part the others' */
};

void gs_fit_counter(struct gs_fit *fit, const struct gs_horizon *horizon,
		    const struct gs_device *device, size_t counter);

#endif
