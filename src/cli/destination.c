#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static const char *volatile draft_to_remove;

static void remove_draft_and_die(int signal_number)
{
	if (draft_to_remove)
		unlink(draft_to_remove);
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

/* A live run has these signals blocked, and reads them itself. */
static void remove_draft_on_signals(const char *path)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP };

	draft_to_remove = path;
	for (size_t i = 0; i < GS_COUNT_OF(fatal); i++) {
		struct sigaction present;

		if (!sigaction(fatal[i], NULL, &present) && present.sa_handler == SIG_DFL)
			signal(fatal[i], remove_draft_and_die);
	}
}

/* `adb exec-out` is a terminal too, but one that leaves bytes alone. */
static bool would_mangle(FILE *file)
{
	struct termios terminal;

	return !tcgetattr(fileno(file), &terminal) && terminal.c_oflag & OPOST;
}

/* To whoever ran sudo; under su, which does not say, to the folder's owner. */
static void give_away(int file, const char *path)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");
	char folder[PATH_MAX];
	struct stat owner;

	GS_COPY_TEXT(folder, path);
	if (geteuid() || stat(dirname(folder), &owner))
		return;
	if (uid && gid) {
		owner.st_uid = (uid_t)strtoul(uid, NULL, 10);
		owner.st_gid = (gid_t)strtoul(gid, NULL, 10);
	}
	if (fchown(file, owner.st_uid, owner.st_gid))
		return; /* a FAT card has no owners, and needs none */
}

static FILE *open_draft(struct gs_destination *destination, const char *path,
			enum gs_content content)
{
	const mode_t mask = umask(0);
	struct stat link;
	const bool is_link = !lstat(path, &link) && S_ISLNK(link.st_mode);
	int file;

	umask(mask);
	if (!is_link || !realpath(path, destination->path))
		GS_COPY_TEXT(destination->path, path);
	if (access(destination->path, W_OK) && errno != ENOENT)
		return NULL;
	snprintf(destination->draft_path, sizeof(destination->draft_path), "%s.XXXXXX",
		 destination->path);
	file = mkostemp(destination->draft_path, O_CLOEXEC);
	if (file < 0)
		return NULL;
	remove_draft_on_signals(destination->draft_path);
	if (content == GS_PLAIN_TEXT)
		fchmod(file, 0666 & ~mask);
	/* Whoever made a link must not come to own what it points at. */
	if (!is_link)
		give_away(file, path);
	return fdopen(file, "w");
}

int gs_destination_open(struct gs_destination *destination, const char *path,
			enum gs_content content, struct gs_error *error)
{
	struct stat present;

	*destination = (struct gs_destination){ .name = path };
	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		*destination = (struct gs_destination){ .file = stdout, .name = "standard output" };
	else if (!strcmp(path, "/dev/stderr") || !strncmp(path, "/dev/fd/", 8) ||
		 (!stat(path, &present) && !S_ISREG(present.st_mode)))
		destination->file = fopen(path, "ae");
	else
		destination->file = open_draft(destination, path, content);
	if (!destination->file)
		return gs_fail(
			error,
			"cannot write %s: %s. Give -o a file in a folder that you can write to",
			path, strerror(errno));
	if (content == GS_BINARY && would_mangle(destination->file))
		return gs_fail_usage(
			error, "the output is binary, and a terminal would garble it: use -o FILE, "
			       "a pipe, `adb exec-out` or `ssh -T`");
	return 0;
}

static int fail_to_write(const struct gs_destination *destination, struct gs_error *error)
{
	return gs_fail(error, "cannot write %s: %s", destination->name, strerror(errno));
}

int gs_destination_commit(struct gs_destination *destination, struct gs_error *error)
{
	if (destination->draft_path[0] && rename(destination->draft_path, destination->path))
		return fail_to_write(destination, error);
	draft_to_remove = NULL;
	destination->draft_path[0] = '\0';
	return 0;
}

int gs_destination_close(struct gs_destination *destination, int result, struct gs_error *error)
{
	const bool failed = fflush(destination->file) || ferror(destination->file);

	errno = destination->write_errno ?: errno;
	/* A reader that has seen enough, such as head, is no failure. */
	if (result >= 0 && failed && errno != EPIPE)
		result = fail_to_write(destination, error);
	if (destination->file != stdout && fclose(destination->file) && result >= 0 && !failed)
		result = fail_to_write(destination, error);
	if (result >= 0 && gs_destination_commit(destination, error))
		result = -1;
	if (destination->draft_path[0])
		unlink(destination->draft_path);
	draft_to_remove = NULL;
	return result;
}

bool gs_same_file(int first, int second)
{
	struct stat a, b;

	return !fstat(first, &a) && !fstat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}
