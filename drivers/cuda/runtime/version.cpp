// The one call in which the runtimes of CUDA 12 and 13 differ by more than a name.

extern "C" [[gnu::visibility("default")]] int cudaRuntimeGetVersion(int* version) {
  constexpr int invalid_value = 1, last_of_12 = 12090;
  if (!version) return invalid_value;
  *version = COOPREF_CUDA_MAJOR == 12 ? last_of_12 : COOPREF_CUDA_MAJOR * 1000;
  return 0;
}
