#include "source/command.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/caller.h"

#define NOT_FOUND 127 /* as a shell gives it */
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

/* Why the child did not become the command. */
struct launch_failure {
	int cause;
	bool in_becoming_caller;
};

/* In the child, so that no handler of ours runs there once its signals are let through. */
static void restore_signals(const struct gs_command *command)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction present;

		if (!sigaction(number, NULL, &present) && present.sa_handler != SIG_IGN)
			signal(number, SIG_DFL);
	}
	sigprocmask(SIG_SETMASK, &command->original_mask, NULL);
}

static _Noreturn void launch(const struct gs_command *command, char *const *arguments,
			     const struct gs_caller *caller, int report)
{
	struct launch_failure failure = { .cause = caller ? -gs_caller_become(caller) : 0,
					  .in_becoming_caller = true };

	if (!failure.cause) {
		restore_signals(command);
		execvp(arguments[0], arguments);
		failure = (struct launch_failure){ .cause = errno };
	}
	_exit(write(report, &failure, sizeof(failure)) == sizeof(failure) ? EXIT_FAILURE :
									    NOT_FOUND);
}

static struct launch_failure spawn(struct gs_command *command, char *const *arguments,
				   const struct gs_caller *caller, bool stdout_to_stderr)
{
	struct launch_failure failure = { 0 };
	int report[2];
	pid_t pid;

	if (pipe2(report, O_CLOEXEC))
		return (struct launch_failure){ .cause = errno };
	pid = fork();
	if (!pid) {
		if (stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		launch(command, arguments, caller, report[1]);
	}
	failure.cause = pid < 0 ? errno : 0;
	close(report[1]);
	/* A successful exec closes the pipe with nothing in it. */
	if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof(failure))) > 0)
		waitpid(pid, NULL, 0);
	close(report[0]);
	command->pid = failure.cause ? 0 : pid;
	return failure;
}

int gs_command_start(struct gs_command *command, char *const *arguments, bool stdout_to_stderr,
		     struct gs_error *error)
{
	struct gs_caller caller = { 0 };
	const bool changes_user = command->as_caller && gs_caller_find(&caller);
	const struct launch_failure failure =
		spawn(command, arguments, changes_user ? &caller : NULL, stdout_to_stderr);

	gs_caller_free(&caller);
	if (!failure.cause)
		return 0;
	if (failure.in_becoming_caller)
		return gs_fail(error, "cannot run '%s' as uid %u: %s. Leave out --as-caller",
			       arguments[0], caller.uid, strerror(failure.cause));
	return gs_fail(
		error,
		"cannot run '%s': %s. Give the path of an executable; sudo has a PATH of its own",
		arguments[0], strerror(failure.cause));
}

void gs_command_poll(struct gs_command *command)
{
	struct signalfd_siginfo caught;
	int status;
	/* Before the signals are read, or the Ctrl-C that ended it could be missed. */
	const bool exited = command->pid && waitpid(command->pid, &status, WNOHANG) > 0;

	if (exited)
		command->pid = 0;
	while (read(command->signal_fd, &caught, sizeof(caught)) == sizeof(caught)) {
		if (caught.ssi_signo == SIGCHLD)
			continue;
		command->interrupted = true;
		/* The terminal has already sent its signals to the command too. */
		if (command->pid && caught.ssi_code != SI_KERNEL)
			kill(command->pid, (int)caught.ssi_signo);
	}
	if (exited) {
		command->ending = command->interrupted || command->terminated_by_us ?
					  GS_ENDED_WITH_RUN :
					  GS_ENDED_BY_ITSELF;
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

bool gs_command_failed(uint64_t status, enum gs_command_ending ending)
{
	if (!status || status == GS_UNKNOWN || ending == GS_ENDED_WITH_RUN)
		return false;
	/* Where a capture does not say, these are the signals that gpusnoop sends or passes on. */
	return ending == GS_ENDED_BY_ITSELF ||
	       (status != KILLED_BY(SIGHUP) && status != KILLED_BY(SIGINT) &&
		status != KILLED_BY(SIGTERM));
}
