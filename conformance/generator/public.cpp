#include "conformance/case_file.h"
#include "conformance/generator/generator.h"
#include "coopref/cases.h"

namespace coopref::gen {

rc::Gen<std::string> cases(const std::string& profile) {
  const Profile loaded = load_profile(profile);
  const auto generator = std::make_shared<Generator>(loaded.capabilities, loaded);
  // The mapping outlives every case that it maps, so it keeps their generator alive.
  return rc::gen::map(generator->cases(),
                      [generator](const Case& test) { return case_text({test}); });
}

}  // namespace coopref::gen
