#include "factor.h"
kernel void scale(global int *v) { *v *= FACTOR; }
