find_package(rapidcheck REQUIRED)

add_library(coopref_conformance STATIC
  campaign.cpp case_file.cpp edits.cpp features.cpp judge.cpp lane_reader.cpp probe.cpp prune.cpp rule_fit.cpp
  shrinker.cpp target.cpp
  generator/arrays.cpp generator/domain.cpp generator/draft.cpp generator/functions.cpp
  generator/generator.cpp generator/producers.cpp generator/tensors.cpp generator/transfers.cpp)
target_link_libraries(coopref_conformance PUBLIC coopref_runners rapidcheck)
