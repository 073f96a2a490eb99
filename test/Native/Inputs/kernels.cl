__kernel void scale_add(__global const int *in, int factor, __global int *out) {
  __local int shared[8];
  shared[get_local_id(0) % 8] = factor;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] += shared[0] * in[get_global_id(0)];
}
