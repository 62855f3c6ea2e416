#include "coopref/gemm.h"

int main() try {
  const std::vector<coopref::f16> x{3, 4};
  return coopref::gemm<float>({.profile = "sm90"}, {x, 1, 2}, {x, 2, 1}) == std::vector{25.F} ? 0
                                                                                              : 1;
} catch (const std::exception&) {
  return 2;
}
