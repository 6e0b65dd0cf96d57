/* Turns what -e asked for into counters. */
#ifndef GS_SELECTION_H
#define GS_SELECTION_H

#include "driver/driver.h"

/* Replaces session->counters with the hardware names that `request` stands for on its devices. */
int gs_select_counters(struct gs_session *session, const char *request, struct gs_error *error);
/* Adds those of the session's counters that this device has. */
void gs_selected_counters(const struct gs_session *session, const struct gs_device_facts *facts,
			  gs_counter_list *selected);
/* Likewise for the metrics. */
void gs_selected_metrics(const struct gs_session *session, const struct gs_device_facts *facts,
			 gs_metric_list *selected);

#endif
