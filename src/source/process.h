/* What /proc says about processes. */
#ifndef GS_PROCESS_H
#define GS_PROCESS_H

#include "source/input.h"

/* Fills in what can still be learnt about the task's process; it may have exited. */
void gs_read_process(const struct gs_task *task, struct gs_process_facts *facts);
bool gs_process_is_gone(uint32_t pid);

#endif
