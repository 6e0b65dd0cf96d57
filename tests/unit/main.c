#include "unit.h"

int main(void)
{
	return test_timeline() + test_attribution() + test_histogram() + test_mali() +
		       test_capture() !=
	       0;
}
