#include <Eigen/Core>

#include "tests/bench/bench.h"

namespace coopref::bench {

double eigen_time() {
  static const Eigen::MatrixXf a = Eigen::MatrixXf::Random(1024, 1024);
  static const Eigen::MatrixXf b = Eigen::MatrixXf::Random(1024, 1024);
  static Eigen::MatrixXf d(1024, 1024);
  return best_time([] { d.noalias() = a * b; }, 1);
}

}  // namespace coopref::bench
