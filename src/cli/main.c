#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/tables.h"

static int run(const struct gs_command_entry *command, int count, char **arguments)
{
	struct gs_options options;
	struct gs_error error;
	char advice[64] = "";
	int status = gs_parse_options(command, count, arguments, &options, &error);
	const bool traces =
		!status && !options.help && options.verb & GS_LIVE_VERBS && !options.input_path;

	if (status)
		gs_append(advice, sizeof(advice), ". See `gpusnoop %s --help`", command->name);
	else if (options.help)
		gs_print_help(stdout, command);
	else
		status = command->run(&options, &error);
	/* Last, as the run may have put them back itself. */
	if (traces)
		gs_mention_left_switches();
	gs_free_options(&options);
	if (status >= 0)
		return status;
	gs_say_error(&error, advice);
	return error.is_usage ? GS_EXIT_USAGE : GS_EXIT_FAILURE;
}

static const struct gs_command_entry *command_named(const char *name)
{
	GS_FOR_EACH_COMMAND(command)
	if (!strcmp(name, command->name))
		return command;
	gs_say("there is no command '%s'. See `gpusnoop --help`", name);
	return NULL;
}

/* Otherwise a capture or a switch would get the number, and with it our messages. Using one fails.
 */
static void reserve_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0)
			open("/dev/null",
			     (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";
	const bool helps =
		!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help");
	const struct gs_command_entry *command;

	reserve_closed_streams();
	if (helps && argc == 2) {
		gs_print_overview(stdout);
		return 0;
	}
	if (!strcmp(first, "--version")) {
		gs_print_version(stdout, argc > 2 && (!strcmp(argv[2], "-v") ||
						      !strcmp(argv[2], "--verbose")));
		return 0;
	}
	if (first[0] == '-' && !helps)
		return run(gs_command_table, argc, argv);
	command = command_named(argv[1 + helps]);
	if (!command)
		return GS_EXIT_USAGE;
	if (!helps)
		return run(command, argc - 1, argv + 1);
	gs_print_help(stdout, command);
	return 0;
}
