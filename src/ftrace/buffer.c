#include "ftrace/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/system.h"
#include "source/tracefs.h"

#define SETTING_BYTES 256

/* The settings to put back, a file and a value to a line. Android has no /run, and /dev is in RAM.
 */
static const char *loan_path(void)
{
	return access("/run", W_OK) ? "/dev/gpusnoop-ftrace" : "/run/gpusnoop-ftrace";
}

/* Gives the file, or -1. */
static int open_locked(const char *path, int flags, int locking)
{
	const int file = open(path, flags | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);

	if (file < 0 || !flock(file, locking))
		return file;
	close(file);
	errno = EBUSY;
	return -1;
}

static int set_in(const char *folder, const char *file, const char *value)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	return gs_write_file(path, value);
}

int gs_trace_buffer_set(const struct gs_trace_buffer *buffer, const char *file, const char *value)
{
	return set_in(buffer->path, file, value);
}

/* Closes the file. */
static void give_back(const char *tracefs, int loan)
{
	FILE *settings = gs_allocated(fdopen(loan, "r"));
	char line[SETTING_BYTES];

	rewind(settings);
	while (fgets(line, sizeof(line), settings)) {
		char *value = strchr(line, ' ');

		if (!value)
			continue;
		*value = '\0';
		set_in(tracefs, line, value + 1);
	}
	unlink(loan_path());
	fclose(settings);
}

/* The caller holds the lock on the folder, so no instance is yet to be locked by its maker. */
static void remove_orphans(const char *instances)
{
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/gpusnoop-*", instances);
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const int lock = open_locked(found.gl_pathv[i], O_RDONLY, LOCK_EX | LOCK_NB);

		if (lock < 0)
			continue;
		close(lock);
		rmdir(found.gl_pathv[i]);
	}
	globfree(&found);
}

/* Gives the folder's lock, or -1. */
static int clean_up(const char *tracefs)
{
	const int loan = open_locked(loan_path(), O_RDONLY, LOCK_EX | LOCK_NB);
	char instances[64];
	int lock;

	if (loan >= 0)
		give_back(tracefs, loan);
	snprintf(instances, sizeof(instances), "%s/instances", tracefs);
	lock = open_locked(instances, O_RDONLY, LOCK_EX);
	if (lock >= 0)
		remove_orphans(instances);
	return lock;
}

void gs_trace_buffers_clean_up(void)
{
	struct gs_error no_tracefs;
	const char *tracefs = gs_tracefs_find(&no_tracefs);
	const int lock = tracefs ? clean_up(tracefs) : -1;

	if (lock >= 0)
		close(lock);
}

/* The value follows `mark` where there is one: "[local] global", or "7 (expanded: 1408)". */
static void note_setting(int loan, const char *tracefs, const char *file, const char *mark)
{
	char text[SETTING_BYTES];
	const char *value;

	if (gs_read_file(text, sizeof(text), "%s/%s", tracefs, file) <= 0)
		return;
	value = strstr(text, mark) ? strstr(text, mark) + strlen(mark) : text;
	dprintf(loan, "%s %.*s\n", file, (int)strcspn(value, "]) \n"), value);
}

static void note_events(int loan, const char *tracefs)
{
	char path[64], line[SETTING_BYTES];
	FILE *events;

	snprintf(path, sizeof(path), "%s/set_event", tracefs);
	events = fopen(path, "re");
	if (!events)
		return;
	while (fgets(line, sizeof(line), events)) {
		line[strcspn(line, ":")] = '/';
		dprintf(loan, "events/%.*s/enable 1\n", (int)strcspn(line, "\n"), line);
	}
	fclose(events);
}

static void empty_buffer(const char *tracefs)
{
	char path[64];
	int trace;

	snprintf(path, sizeof(path), "%s/trace", tracefs);
	trace = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	if (trace >= 0)
		close(trace);
}

static int borrow(struct gs_trace_buffer *buffer, const char *tracefs, struct gs_error *error)
{
	const int loan = open_locked(loan_path(), O_RDWR | O_CREAT, LOCK_EX | LOCK_NB);

	if (loan < 0 && errno == EBUSY)
		return gs_fail(error, "another gpusnoop has this kernel's only trace buffer: "
				      "wait for it to end");
	if (loan < 0)
		return gs_fail(error, "cannot keep the trace buffer's settings in %s: %s",
			       loan_path(), strerror(errno));
	*buffer = (struct gs_trace_buffer){ .borrowed = true, .lock = loan };
	GS_COPY_TEXT(buffer->path, tracefs);
	dprintf(loan, "tracing_on 0\nevents/enable 0\n");
	note_setting(loan, tracefs, "trace_clock", "[");
	note_setting(loan, tracefs, "buffer_size_kb", "expanded: ");
	note_setting(loan, tracefs, "options/overwrite", "");
	note_setting(loan, tracefs, "current_tracer", "");
	note_events(loan, tracefs);
	note_setting(loan, tracefs, "tracing_on", "");
	set_in(tracefs, "tracing_on", "0");
	set_in(tracefs, "current_tracer", "nop");
	set_in(tracefs, "events/enable", "0");
	empty_buffer(tracefs);
	return 0;
}

/* Processes in different pid namespaces can have the same number. */
static int make_instance(struct gs_trace_buffer *buffer, const char *tracefs)
{
	for (unsigned number = (unsigned)getpid();; number++) {
		snprintf(buffer->path, sizeof(buffer->path), "%s/instances/gpusnoop-%u", tracefs,
			 number);
		if (!mkdir(buffer->path, S_IRWXU))
			break;
		if (errno != EEXIST) {
			buffer->path[0] = '\0';
			return -errno;
		}
	}
	buffer->lock = open_locked(buffer->path, O_RDONLY, LOCK_EX);
	return 0;
}

int gs_trace_buffer_open(struct gs_trace_buffer *buffer, bool may_borrow, struct gs_error *error)
{
	const char *tracefs = gs_tracefs_find(error);
	int lock, result;

	*buffer = (struct gs_trace_buffer){ .lock = -1 };
	if (!tracefs)
		return -1;
	lock = clean_up(tracefs);
	result = lock < 0 ? -errno : make_instance(buffer, tracefs);
	if (lock >= 0)
		close(lock);
	if (result && result != -ENOENT)
		return gs_fail(error, "cannot make an ftrace instance in %s: %s. %s", tracefs,
			       strerror(-result),
			       geteuid() ?
				       "Run gpusnoop with sudo (on Android, with su)" :
				       "Look in dmesg for kernel lockdown or an SELinux denial");
	if (result && !may_borrow)
		return gs_fail(error,
			       "this kernel has no ftrace instances, only the one trace buffer. "
			       "--unlock borrows that, and puts its settings back; what is in it "
			       "is lost");
	if (result && borrow(buffer, tracefs, error))
		return -1;
	gs_trace_buffer_set(buffer, "tracing_on", "0");
	return 0;
}

void gs_trace_buffer_close(struct gs_trace_buffer *buffer)
{
	if (buffer->borrowed) {
		give_back(buffer->path, buffer->lock);
	} else if (buffer->path[0]) {
		rmdir(buffer->path);
		close(buffer->lock);
	}
	*buffer = (struct gs_trace_buffer){ .lock = -1 };
}
