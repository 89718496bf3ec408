#include "step.h"
#warning mind the gap
kernel void k(global int *o) { o[0] = V + STEP; }
