kernel void clear(global int *value) { *value = 0; }
