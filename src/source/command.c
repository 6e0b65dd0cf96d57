#include "source/command.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILLED_BY(signal_number) (128 + (signal_number))

int gs_command_catch_signals(struct gs_command *command, struct gs_error *error)
{
	struct sigaction hangup;
	sigset_t caught, blocked;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGCHLD);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* as under nohup */
		sigaddset(&caught, SIGHUP);
	/* A closed pipe or a file size limit must fail a write, not end us with switches flipped.
	 */
	blocked = caught;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	*command = (struct gs_command){ .status = GS_UNKNOWN };
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, &command->original_mask);
	command->signal_fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	if (command->signal_fd < 0)
		return gs_fail(error, "cannot watch for signals: %s", strerror(errno));
	return 0;
}

int gs_command_start(struct gs_command *command, char *const *arguments, bool stdout_to_stderr,
		     struct gs_error *error)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	int result;

	posix_spawn_file_actions_init(&files);
	if (stdout_to_stderr)
		posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &command->original_mask);
	result = posix_spawnp(&command->pid, arguments[0], &files, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	if (!result)
		return 0;
	command->pid = 0;
	return gs_fail(
		error,
		"cannot run '%s': %s. Give the path of an executable; sudo has a PATH of its own",
		arguments[0], strerror(result));
}

void gs_command_poll(struct gs_command *command)
{
	struct signalfd_siginfo caught;
	int status;

	while (read(command->signal_fd, &caught, sizeof(caught)) == sizeof(caught)) {
		if (caught.ssi_signo == SIGCHLD)
			continue;
		command->interrupted = true;
		/* The terminal has already sent its signals to the command too. */
		if (command->pid && caught.ssi_code != SI_KERNEL)
			kill(command->pid, (int)caught.ssi_signo);
	}
	if (command->pid && waitpid(command->pid, &status, WNOHANG) > 0) {
		command->pid = 0;
		command->status = (uint64_t)(WIFEXITED(status) ? WEXITSTATUS(status) :
								 KILLED_BY(WTERMSIG(status)));
	}
}

void gs_command_terminate(struct gs_command *command)
{
	if (command->pid && !command->terminated_by_us)
		command->terminated_by_us = !kill(command->pid, SIGTERM);
}

int gs_command_exit_status(const struct gs_command *command)
{
	if (command->status == GS_UNKNOWN ||
	    (command->terminated_by_us && command->status == KILLED_BY(SIGTERM)))
		return 0;
	return (int)command->status;
}
