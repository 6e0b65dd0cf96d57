/* The traced command, and the signals that end a run. */
#ifndef GS_COMMAND_H
#define GS_COMMAND_H

#include <signal.h>

#include "source/input.h"

struct gs_command {
	int signal_fd; /* readable when gs_command_poll() has something to do */
	sigset_t original_mask;
	pid_t pid;	 /* 0 unless it is running */
	uint64_t status; /* as a shell gives it; GS_UNKNOWN until it exits */
	enum gs_command_ending ending;
	bool as_caller; /* set before the start: it runs as whoever ran sudo */
	bool interrupted;
	bool terminated_by_us;
};

int gs_command_catch_signals(struct gs_command *command, struct gs_error *error);
int gs_command_start(struct gs_command *command, char *const *arguments, bool stdout_to_stderr,
		     struct gs_error *error);
/* Takes note of signals, passing them on, and of the command's exit. */
void gs_command_poll(struct gs_command *command);
void gs_command_terminate(struct gs_command *command);
/* What gpusnoop should exit with. */
int gs_command_exit_status(const struct gs_command *command);
/* Whether a command that ended so has left its work undone. The status may be GS_UNKNOWN. */
bool gs_command_failed(uint64_t status, enum gs_command_ending ending);

#endif
