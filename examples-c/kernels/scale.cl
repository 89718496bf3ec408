kernel void scale(global int *value) { *value *= FACTOR; }
