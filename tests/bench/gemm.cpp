#include "emulator/numeric/gemm.h"

#include <random>

#include "emulator/profiles/gemm_form.h"
#include "emulator/profiles/type_text.h"
#include "tests/bench/bench.h"

namespace coopref::bench {
namespace {

struct Subject {
  std::string profile, types;
  std::optional<double> limit;  // of time over Eigen's
  std::optional<std::uint32_t> instruction_k;
  std::string scaling;

  Form form() const {
    return gemm_form(
        load_profile(profile),
        {.types = parse_types(types),
         .scaling = scaling.empty() ? std::nullopt : std::optional(parse_scaling(scaling)),
         .instruction_k = instruction_k});
  }

  std::string name() const {
    return fmt::format("{} {}{}{}", profile, types,
                       instruction_k ? fmt::format(" k{}", *instruction_k) : "",
                       scaling.empty() ? "" : " " + scaling);
  }
};

#if defined(__x86_64__)
const double hopper_limit = !__builtin_cpu_supports("avx512f") ? 3
                            : __builtin_cpu_is("amd")          ? 3.5
                                                               : 4.5;
#else
const double hopper_limit = 3;
#endif

/// One form for each way in which the kernels run.
const std::vector<Subject> subjects = {
    {"sm90", "f16,f16,f32", hopper_limit},
    {"sm90", "bf16,bf16,f32", hopper_limit},
    {"sm90", "f16,f16,f16", hopper_limit},
    {"sm90", "tf32,tf32,f32", 6},
    {"sm90", "e4m3,e4m3,f32", 6},
    {"sm90", "e4m3,e4m3,f16", 6},
    {"sm90-wgmma", "e4m3,e4m3,f32", 6},
    {"sm90", "s8,s8,s32", 1},
    {"sm90", "f64,f64,f64"},
    {"sm70", "f16,f16,f32", 6},
    {"sm70", "f16,f16,f16", 6},
    {"sm80", "f16,f16,f32", 6},
    {"sm80", "f16,f16,f16", 6},
    {"sm80", "tf32,tf32,f32", 6},
    {"sm80", "f16,f16,f32", 6, 4},
    {"sm89", "e4m3,e4m3,f32", 6},
    {"sm120", "e4m3,e2m1,f32", 6},
    {"sm120", "e4m3,e4m3,f32", 6, {}, "ue8m0/32"},
    {"sm120", "e2m1,e2m1,f32", 6, {}, "ue4m3/16"},
    {"cdna1", "f16,f16,f32", 25},
    {"cdna1", "bf16,bf16,f32", 25},
    {"cdna1", "f32,f32,f32", 25},
    {"cdna2", "f16,f16,f32", 25},
    {"cdna3", "f16,f16,f32", 25},
    {"cdna3", "tf32,tf32,f32", 25},
    {"cdna3", "e4m3fnuz,e4m3fnuz,f32", 25},
    {"rdna3", "f16,f16,f32", 10},
    {"rdna3", "bf16,bf16,bf16", 25},
    {"rdna4", "f16,f16,f32", 10},
    {"rdna4", "bf16,bf16,bf16", 25},
    {"rdna4", "e4m3,e4m3,f32", 25},
    {"lavapipe", "f16,f16,f32"},
    {"exact", "f16,f16,f32"},
};
const Subject& hopper = subjects[0];

/// A cubic product of normally distributed values, among which `odd` may be strewn.
class Problem {
 public:
  enum class Odd { none, nan, infinite, subnormal, mixed };

  Problem(const Subject& subject, std::size_t size, Odd odd = Odd::none)
      : form_(subject.form()),
        size_(size),
        a_(values(form_.types.a, odd)),
        b_(values(form_.types.b, odd)),
        c_(values(form_.types.accumulator, odd)) {
    if (!form_.scaling) return;
    const int one = form_.scaling->type == ScaleType::ue8m0 ? 0x7F : 0x38;
    scales_.resize(size * size / form_.scaling->size);
    for (std::uint8_t& scale : scales_) scale = one - random_() % 4;
  }

  double time(unsigned threads = 1, int runs = 3, Clock clock = Clock::thread) const {
    GemmOperands operands{
        form_.types, {{size_, size_}, a_}, {{size_, size_}, b_}, ArrayView{{size_, size_}, c_}};
    if (form_.scaling) {
      const std::size_t blocks = size_ / form_.scaling->size;
      operands.scales = {*form_.scaling, {{size_, blocks}, scales_}, {{blocks, size_}, scales_}};
    }
    const Gemm gemm(operands);
    return best_time([&] { gemm.compute(*form_.summation, {.threads = threads}); }, runs, clock);
  }

  /// Of one call as the matrix model makes it.
  double call_time() const {
    constexpr int calls = 2000;
    const auto size = static_cast<std::uint32_t>(size_);
    Bytes d(c_.size());
    const auto work = [&] {
      for (int i = 0; i < calls; ++i)
        mul_add(*form_.summation, form_.types, {size, size, size}, a_, b_, c_, d);
    };
    return best_time(work, 10) / calls;
  }

 private:
  Bytes values(Type type, Odd odd) {
    std::normal_distribution normal;
    Bytes bytes(size_ * size_ * size_of(type));
    for (std::size_t at = 0; at < bytes.size(); at += size_of(type)) {
      Bits bits = is_float(type) ? from_double(type, normal(random_)) : random_();
      if (odd != Odd::none && random_() % 1000 == 0) {
        const auto kind = odd == Odd::mixed ? static_cast<Odd>(1 + random_() % 3) : odd;
        const double subnormal = std::ldexp(1, format_of(type).min_exponent() - 1);
        bits = from_double(type, kind == Odd::nan        ? NAN
                                 : kind == Odd::infinite ? INFINITY
                                                         : subnormal);
      }
      write_bits(&bytes[at], size_of(type), bits);
    }
    return bytes;
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run times the same inputs
  std::mt19937 random_{1};
  Form form_;
  std::size_t size_;
  Bytes a_, b_, c_, scales_;
};

std::string rate(double seconds, double size = 1024) {
  return fmt::format("{:.1e} multiply-adds a second", size * size * size / seconds);
}

void forms() {
  double fastest_eigen = HUGE_VAL;
  for (const Subject& subject : subjects) {
    // They take turns, so that a machine whose speed drifts treats both alike.
    const Problem problem(subject, 1024);
    double time = HUGE_VAL, eigen = HUGE_VAL;
    for (int run = 0; run < 7; ++run) {
      eigen = std::min(eigen, eigen_time());
      time = std::min(time, problem.time(1, 1));
    }
    report(subject.name(), time / eigen, {.at_most = subject.limit}, rate(time));
    fastest_eigen = std::min(fastest_eigen, eigen);
  }
  report("Eigen f32", 1, {}, rate(fastest_eigen));
}

void specials() {
  using enum Problem::Odd;
  for (const Subject& subject : subjects) {
    if (!is_float(parse_types(subject.types).a)) continue;
    double worst = 0;
    for (const auto odd : {nan, infinite, subnormal, mixed}) {
      worst = std::max(worst, Problem(subject, 512, odd).time());
    }
    report(subject.name(), worst / Problem(subject, 512).time(), {.at_most = 3});
  }
}

void sizes() {
  const double large = Problem(hopper, 1024).time(1, 5);
  const double tile = Problem(hopper, 16).call_time();
  report("a lone 16x16x16", large / (64 * 64 * 64 * tile), {.at_least = 0.25}, rate(tile, 16));
  const double huge = Problem(hopper, 4096).time(1, 1);
  report("4096^3", 64 * large / huge, {.at_least = 0.8}, rate(huge, 4096));
}

void threads() {
  const Problem problem(hopper, 1024);
  report("two threads", problem.time(1, 15, Clock::wall) / problem.time(2, 15, Clock::wall),
         {.at_least = 1.8});
}

const Benchmark of_products[] = {
    {"gemm-forms", "time over Eigen's, 1024^3, one thread", forms},
    {"gemm-specials",
     "time with one input in 1000 NaN, infinite, subnormal or any of these (the worst), over time "
     "without, 512^3",
     specials},
    {"gemm-sizes", "rate of sm90 f16,f16,f32 over its rate at 1024^3", sizes},
    {"gemm-threads", "rate of sm90 f16,f16,f32 at 1024^3 over its rate on one thread", threads},
};

}  // namespace
}  // namespace coopref::bench
