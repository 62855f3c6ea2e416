// Reverses 64 numbers through shared memory. Without -D MENDED it lacks its barrier.
#include <numeric>

__global__ void reverse(int* numbers) {
  __shared__ int row[64];
  row[threadIdx.x] = numbers[threadIdx.x];
#ifdef MENDED
  __syncthreads();
#endif
  numbers[threadIdx.x] = row[63 - threadIdx.x];
}

int main() {
  int* numbers;
  if (cudaMallocManaged(&numbers, 64 * sizeof(int)) != cudaSuccess) return 1;
  std::iota(numbers, numbers + 64, 0);
  reverse<<<1, 64>>>(numbers);
  return cudaDeviceSynchronize() != cudaSuccess || numbers[0] != 63;
}
