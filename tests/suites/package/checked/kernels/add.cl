#include "step.h"

kernel void add(global TYPE *value) { *value += STEP; }
