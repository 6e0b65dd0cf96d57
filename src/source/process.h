/* What /proc says about processes. */
#ifndef GS_PROCESS_H
#define GS_PROCESS_H

#include "source/input.h"

/* Fills in what can still be learnt about the task's process; it may have exited. */
void gs_read_process(const struct gs_task *task, struct gs_process_facts *facts);
/* Fills in the uid and comm of a task that an event named by its ids, as far as it still exists. */
void gs_read_task(struct gs_task *task);
bool gs_process_is_gone(uint32_t pid);

#endif
