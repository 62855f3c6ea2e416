#include <algorithm>

#include "conformance/digest.h"
#include "conformance/suite/catalogue.h"
#include "conformance/usable_forms.h"
#include "coopref/error.h"

namespace coopref {
namespace suite {
namespace {

/// Neither square nor a power of two.
std::optional<Form> multiple_of(Form form, const Capabilities& listed) {
  auto& [m, n, k] = form.shape;
  form.shape = {2 * m, 3 * n, 2 * k};
  const bool offered = form.flexible && std::max({m, n, k}) <= listed.max_dimension;
  return offered ? std::optional(form) : std::nullopt;
}

}  // namespace

std::string word(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '-', '_');
  return text;
}

std::string scope_name(Scope scope, const Launch& launch) {
  const bool plain = scope == Scope::subgroup && launch.subgroups == 1;
  return fmt::format("{}_{}{}", scope, plain ? "" : fmt::format("{}x", launch.subgroups),
                     launch.subgroup_size);
}

std::string type_name(const MatrixType& type) {
  return fmt::format("{}_{}x{}_{}", type.component, type.rows, type.columns,
                     name_list("a", "b", "acc")[static_cast<int>(type.use)]);
}

void Catalogue::add(const std::string& name, const Launch& launch, Write write) {
  tests.try_emplace(name, name, [name, launch, write = std::move(write)] {
    Builder builder(name, launch);
    write(builder);
    return std::move(builder).finish();
  });
}

void Catalogue::add(std::string_view operation, const Subject& subject, std::string_view variant,
                    Write write) {
  add(fmt::format("{}{}.{}.{}.{}", operation, subject.maintenance1 ? "_ext" : "",
                  scope_name(subject.type.scope, subject.launch), type_name(subject.type),
                  word(variant)),
      subject.launch, [maintenance1 = subject.maintenance1, write = std::move(write)](Builder& b) {
        b.program().maintenance1 = maintenance1;
        write(b);
      });
}

}  // namespace suite

void require_suite_version(std::uint32_t version) {
  if (version >= 1 && version <= latest_suite_version) return;
  throw Unsupported(
      fmt::format("there is no suite {}; the latest is {}", version, latest_suite_version));
}

std::vector<SuiteTest> suite_for(const Capabilities& capabilities, std::uint32_t version) {
  using namespace suite;
  require_suite_version(version);
  const Capabilities listed = usable_part(capabilities);
  Catalogue catalogue(listed, version);
  // The pairs of tensor features run on the smallest matrix of each scope and component size.
  std::map<std::pair<Scope, std::uint32_t>, Subject> smallest;
  const auto order = [](const Subject& subject) {
    return std::tuple(subject.type.size(), subject.launch.workgroup_size(),
                      type_name(subject.type));
  };
  const auto add_form = [&](const Form& form, const Launch& launch, bool multiple) {
    add_products(catalogue, form, launch, multiple);
    for (const Use use : all_of<Use>()) {
      const Subject subject{form.operand(use), launch, multiple};
      add_moves(catalogue, subject);
      add_control(catalogue, subject);
      add_element_wise(catalogue, subject);
      if (version >= 2) add_element_wise(catalogue, {subject.type, launch, multiple, true});
      add_tensor_sweep(catalogue, subject);
      Subject& kept = smallest.try_emplace({form.scope, size_of(subject.type.component)}, subject)
                          .first->second;
      if (order(subject) < order(kept)) kept = subject;
    }
  };
  for (const Form& form : listed.forms) {
    for (const Launch& launch : launches_for(form, listed)) {
      add_form(form, launch, false);
      if (const auto larger = multiple_of(form, listed)) add_form(*larger, launch, true);
    }
  }
  for (const auto& [kind, subject] : smallest) add_tensor_pairs(catalogue, subject);

  std::vector<SuiteTest> tests;
  tests.reserve(catalogue.tests.size());
  for (auto& [name, test] : catalogue.tests) tests.push_back(std::move(test));
  return tests;
}

std::vector<SuiteTest> in_language(std::vector<SuiteTest> tests, Language language) {
  if (language == Language::glsl) return tests;
  for (SuiteTest& test : tests) {
    test.build = [language, build = std::move(test.build), turn = digest(test.name) >> 32] {
      Case built = build();
      built.program.toolchain.language = language;
      for (std::size_t i = turn; Array& array : built.program.arrays)
        array.handle = all_of<Handle>()[i++ % names(Handle{}).size()];
      return built;
    };
  }
  return tests;
}

}  // namespace coopref
