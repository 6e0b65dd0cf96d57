#include <string.h>

#include "cli/messages.h"
#include "cli/tables.h"

static int run(const struct gs_command_entry *command, int count, char **arguments)
{
	struct gs_options options;
	struct gs_error error;
	char advice[64] = "";
	int status = gs_parse_options(command, count, arguments, &options, &error);

	if (status)
		gs_append(advice, sizeof(advice), ". See `gpusnoop %s --help`", command->name);
	else if (options.help)
		gs_print_help(stdout, command);
	else
		status = command->run(&options, &error);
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

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";
	const bool helps =
		!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help");
	const struct gs_command_entry *command;

	if (helps && argc == 2) {
		gs_print_overview(stdout);
		return 0;
	}
	if (!strcmp(first, "--version")) {
		puts("gpusnoop " GS_VERSION);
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
