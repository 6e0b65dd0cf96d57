#define NEWEST
#include "layout.h"
