// The large headers that nearly every unit parses. The linter and the sanitizers' build read them
// precompiled; the release build does not, and so shows a missing #include.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <unordered_map>
#include <variant>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#ifdef COOPREF_FOR_TESTS
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#endif
