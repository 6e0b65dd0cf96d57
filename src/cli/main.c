#include <string.h>

#include "cli/cli.h"
#include "cli/messages.h"

static const struct command {
	const char *name;
	enum gs_verb verb;
	int (*run)(const struct gs_options *options, struct gs_error *error);
	const char *operands, *summary, *example;
} commands[] = {
	{ "top", GS_TOP, gs_run_top, "[-- CMD ...]", "a live view; the default",
	  "sudo gpusnoop top" },
	{ "stat", GS_STAT, gs_run_live, "[-- CMD ...]", "totals for each GPU context, at the end",
	  "sudo gpusnoop stat -e default --unlock -- ./app" },
	{ "trace", GS_TRACE, gs_run_live, "[-- CMD ...]", "one line for each job, as it happens",
	  "sudo gpusnoop trace --name weston -d 5s" },
	{ "record", GS_RECORD, gs_run_record, "-o FILE [-- CMD ...]",
	  "capture, to study later or elsewhere", "sudo gpusnoop record -o app.gsnoop -- ./app" },
	{ "report", GS_REPORT, gs_run_file, "FILE",
	  "as stat or trace, from a capture or ftrace text",
	  "gpusnoop report app.gsnoop --by job --since 2s --until 3s" },
	{ "export", GS_EXPORT, gs_run_file, "FILE -o OUT",
	  "turn a capture or ftrace text into a Perfetto trace",
	  "gpusnoop export app.gsnoop -o app.pftrace" },
	{ "list", GS_LIST, gs_run_list, "", "GPUs, their engines and their counters",
	  "gpusnoop list" },
	{ "doctor", GS_DOCTOR, gs_run_doctor, "", "what works here, and how to fix what does not",
	  "sudo gpusnoop doctor" },
	{ "pin", GS_PIN, gs_run_pin, "", "leave the accounting maps running, for bpftool",
	  "sudo gpusnoop pin" },
	{ "unpin", GS_UNPIN, gs_run_unpin, "", "stop them", "sudo gpusnoop unpin" },
};

static void print_overview(FILE *file)
{
	fputs("gpusnoop: who used the GPU, how long their work waited, and what it cost in "
	      "counters\n\n",
	      file);
	for (size_t i = 0; i < GS_COUNT_OF(commands); i++)
		fprintf(file, "  gpusnoop %-7s%-22s%s\n", commands[i].name, commands[i].operands,
			commands[i].summary);
	fputs("\n`gpusnoop COMMAND --help` shows a command's options.\n", file);
}

static void print_help(const struct command *command)
{
	printf("usage: gpusnoop %s [OPTION ...] %s\n%s\n\n", command->name, command->operands,
	       command->summary);
	gs_print_options(stdout, command->verb);
	printf("\nexample: %s\n", command->example);
}

static int run(const struct command *command, int count, char **arguments)
{
	struct gs_options options;
	struct gs_error error;
	int status = 0;

	if (gs_parse_options(command->verb, count, arguments, &options, &error)) {
		gs_say("%s. See `gpusnoop %s --help`", error.text, command->name);
		return GS_EXIT_USAGE;
	}
	if (options.help)
		print_help(command);
	else
		status = command->run(&options, &error);
	if (status >= 0)
		return status;
	gs_say("%s", error.text);
	return error.is_usage ? GS_EXIT_USAGE : GS_EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return run(commands, argc, argv);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_overview(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("gpusnoop " GS_VERSION);
		return 0;
	}
	if (argv[1][0] == '-')
		return run(commands, argc, argv);
	for (size_t i = 0; i < GS_COUNT_OF(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return run(&commands[i], argc - 1, argv + 1);
	gs_say("there is no command '%s'. See `gpusnoop --help`", argv[1]);
	return GS_EXIT_USAGE;
}
