// The kernels of the drivers' tests. recordings/images.tar.xz holds what nvcc makes of them.
struct Rows {
  int* to;
  const int* from;
};

__device__ int offset = 100;

extern "C" __global__ void scale(int* to, const int* from, int factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i] * factor + offset;
}

// It lacks a barrier.
template <class T>
__global__ void reverse(T rows) {
  extern __shared__ int row[];
  row[threadIdx.x] = rows.from[threadIdx.x];
  rows.to[threadIdx.x] = row[blockDim.x - 1 - threadIdx.x];
}
template __global__ void reverse(Rows);

extern "C" __global__ void stop() { __trap(); }
