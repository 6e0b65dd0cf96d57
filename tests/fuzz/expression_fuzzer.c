/* Gates, triggers and the other values that options take. The first byte chooses the option. */
#include "fuzz.h"

/* seeds.py writes it, in the folder where the targets run. */
#define CAPTURE "subject.gsnoop"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const commands[] = {
		"report " CAPTURE " --fail-if {}",
		"report " CAPTURE " --by job --fail-if {}",
		"diff " CAPTURE " " CAPTURE " --fail-if {}",
		"record --from " CAPTURE " --last 1ms -o /dev/null --trigger {}",
		"report " CAPTURE " -e {}",
		"report " CAPTURE " --since {}",
		"record --from " CAPTURE " --last 1ms -o /dev/null --memory {}",
	};
	struct gs_cursor input = { data, data + size, false };
	const char *command = commands[fuzz_take(&input, 1) % GS_COUNT_OF(commands)];
	char *text = fuzz_text(input.at, (size_t)(input.end - input.at));

	fuzz_command(command, text);
	free(text);
	return 0;
}
