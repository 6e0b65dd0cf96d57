/* What `list` shows of a device. */
#ifndef GS_LIST_H
#define GS_LIST_H

#include "output/writer.h"
#include "timeline/model.h"

/* The device's `counters` are here all that it has. */
void gs_list_as_table(FILE *file, const struct gs_device *device,
		      const struct gs_device_facts *facts);
/* In JSON a `device` record and `counter` records; in CSV only the latter. */
void gs_list_as_records(struct gs_writer *writer, const struct gs_device *device);
void gs_list_csv_header(FILE *file);

#endif
