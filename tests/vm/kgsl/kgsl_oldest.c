/* The oldest 64-bit layout for which there is a real format file. */
#include "layout.h"
