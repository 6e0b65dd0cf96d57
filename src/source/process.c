#include "source/process.h"

#include <string.h>

#include "source/system.h"

#define START_TIME_FIELD 22
#define STAT_BYTES 1024

/* The name in /proc/PID/stat may hold spaces and brackets, so look for its end from the back. */
static char *read_stat(uint32_t pid, char stat[STAT_BYTES])
{
	return gs_read_file(stat, STAT_BYTES, "/proc/%u/stat", pid) > 0 ? strrchr(stat, ')') : NULL;
}

void gs_read_process(const struct gs_task *task, struct gs_process_facts *facts)
{
	char stat[STAT_BYTES], *field = read_stat(task->pid, stat);
	const char *name_start = field ? strchr(stat, '(') : NULL;

	*facts = (struct gs_process_facts){ .pid = task->pid, .start_time = GS_UNKNOWN };
	if (task->pid == task->tid)
		GS_COPY_TEXT(facts->comm, task->comm);
	if (!name_start)
		return;
	*field++ = '\0';
	if (!facts->comm[0])
		GS_COPY_TEXT(facts->comm, name_start + 1);
	for (int number = 3; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (field)
		facts->start_time = strtoull(field, NULL, 10);
	gs_read_file(facts->name, sizeof(facts->name), "/proc/%u/cmdline", task->pid);
}

void gs_read_task(struct gs_task *task)
{
	char status[STAT_BYTES], *after_real_uid;
	const char *uids = gs_read_file(status, sizeof(status), "/proc/%u/status", task->pid) > 0 ?
				   strstr(status, "\nUid:") :
				   NULL;

	/* Drivers go by the effective uid, which comes second. */
	if (uids && strtoul(uids + strlen("\nUid:"), &after_real_uid, 10) < GS_UNKNOWN_ID)
		task->uid = (uint32_t)strtoul(after_real_uid, NULL, 10);
	if (!task->comm[0] && gs_read_file(task->comm, sizeof(task->comm), "/proc/%u/task/%u/comm",
					   task->pid, task->tid) > 0)
		task->comm[strcspn(task->comm, "\n")] = '\0';
}

bool gs_process_is_gone(uint32_t pid)
{
	char stat[STAT_BYTES];
	const char *name_end = read_stat(pid, stat);

	return !name_end || !strncmp(name_end, ") Z", 3);
}
