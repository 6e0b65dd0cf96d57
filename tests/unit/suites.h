/* Each file of unit tests names its function with SUITE(), and main() runs them all. */
#ifndef SUITES_H
#define SUITES_H

struct suite {
	int (*run)(void);
};

#define SUITE(function)                                                                         \
	__attribute__((used, section("suites"))) static const struct suite function##_suite = { \
		function                                                                        \
	}

#endif
