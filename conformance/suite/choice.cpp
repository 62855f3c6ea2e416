#include "conformance/suite/choice.h"

#include <algorithm>

#include <fnmatch.h>

namespace coopref {

std::vector<SuiteTest> choose_tests(std::vector<SuiteTest> tests, const TestChoice& choice) {
  std::erase_if(tests, [&](const SuiteTest& test) {
    const auto matches = [&](const std::string& glob) {
      return fnmatch(glob.c_str(), test.name.c_str(), 0) == 0;
    };
    return (choice.names && !choice.names->contains(test.name)) ||
           (!choice.globs.empty() && std::ranges::none_of(choice.globs, matches));
  });
  if (tests.empty()) throw Unsupported("no test of this device's suite is chosen");
  std::vector<SuiteTest> own;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    if (choice.shard.has(i)) own.push_back(std::move(tests[i]));
  }
  return own;
}

std::set<std::string> absent_tests(std::set<std::string> names,
                                   const std::vector<SuiteTest>& tests) {
  for (const SuiteTest& test : tests) names.erase(test.name);
  return names;
}

}  // namespace coopref
