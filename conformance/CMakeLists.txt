find_package(rapidcheck REQUIRED)
find_package(SQLite3 REQUIRED)

add_library(coopref_conformance STATIC
  case_file.cpp case_kernel.cpp features.cpp instruction_features.cpp kernel_features.cpp
  judge.cpp known.cpp markup.cpp target.cpp toolchains.cpp usable_forms.cpp
  differences.cpp lane_reader.cpp probe.cpp rule_fit.cpp saved_cases.cpp vector_features.cpp
  generator/arrays.cpp generator/domain.cpp generator/draft.cpp generator/functions.cpp
  generator/generator.cpp generator/producers.cpp generator/public.cpp generator/tensors.cpp
  generator/boxes.cpp generator/instructions.cpp generator/kernels.cpp generator/sparse.cpp
  generator/transfers.cpp generator/ways.cpp generator/vectors.cpp
  reduction/access_edits.cpp reduction/edits.cpp reduction/grouping.cpp reduction/prune.cpp
  reduction/reducer.cpp reduction/shrinker.cpp reduction/value_edits.cpp reduction/case_files.cpp
  reduction/vector_edits.cpp
  campaign/campaign.cpp campaign/database.cpp campaign/feature_pairs.cpp campaign/identity.cpp
  campaign/merge.cpp campaign/schedule.cpp campaign/state.cpp campaign/summary.cpp
  suite/builder.cpp suite/element_wise.cpp suite/expectations.cpp suite/junit.cpp suite/moves.cpp
  suite/products.cpp suite/run.cpp suite/suite.cpp suite/tensor_access.cpp suite/tensors.cpp
  suite/choice.cpp suite/device_under_test.cpp
  report/difference.cpp report/heat_map.cpp report/report.cpp
  reproducer/bug_report.cpp reproducer/reproducer.cpp)
add_library(coopref::conformance ALIAS coopref_conformance)
coopref_for_shared_objects(coopref_conformance)
target_link_libraries(coopref_conformance
  PUBLIC coopref_runners rapidcheck
  PRIVATE coopref::spirv ${SQLite3_LIBRARIES})
target_include_directories(coopref_conformance SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})

file(GLOB parts CONFIGURE_DEPENDS reproducer/*.in)
coopref_embed(coopref_conformance reproducer_parts ${parts})

if(COOPREF_TESTS)
  find_package(GTest REQUIRED)
  add_executable(coopref_suite suite/gtest_main.cpp)
  target_link_libraries(coopref_suite PRIVATE coopref_conformance GTest::gtest)
endif()
