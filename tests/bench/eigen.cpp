#include <Eigen/Core>

#include "tests/bench/bench.h"

namespace coopref::bench {

double eigen_time() {
  static const double time = [] {
    const Eigen::MatrixXf a = Eigen::MatrixXf::Random(1024, 1024);
    const Eigen::MatrixXf b = Eigen::MatrixXf::Random(1024, 1024);
    Eigen::MatrixXf d(1024, 1024);
    return best_time([&] { d.noalias() = a * b; }, 20);
  }();
  return time;
}

}  // namespace coopref::bench
