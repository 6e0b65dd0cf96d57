#include "suites.h"

extern const struct suite __start_suites[], __stop_suites[]; /* NOLINT: the linker's names */

int main(void)
{
	int failures = 0;

	for (const struct suite *suite = __start_suites; suite < __stop_suites; suite++)
		failures += suite->run();
	return failures != 0;
}
