// The buffers of `coopref exec`: where their contents come from, and where they are saved.
#pragma once

#include "coopref/shader.h"
#include "emulator/numeric/format.h"
#include "emulator/support/npy.h"

namespace coopref::cli {

class ExecBuffers {
 public:
  /// From the arguments of --buffer and of --bind. Fills in `buffers`.
  ExecBuffers(const std::vector<std::string>& named, const std::vector<std::string>& bound,
              std::vector<ShaderBuffer>& buffers);

  struct Save {
    std::size_t buffer;
    std::filesystem::path path;
  };
  std::vector<Save> saves(const std::vector<std::string>& arguments, std::string_view flag) const;
  /// It borrows the contents, so as not to copy them.
  void save(const std::vector<Save>& saves, std::vector<Bytes>& contents) const;

  /// As the command line names it.
  const std::string& label(std::size_t buffer) const { return forms_[buffer].label; }
  /// How to compare and show the elements of each.
  const std::vector<Type>& types() const { return types_; }

 private:
  struct Form {
    std::string label;
    NpyArray array;  // without the bytes
  };

  std::size_t add(const std::string& label, const std::string& source);
  std::size_t find(const std::string& key) const;

  std::vector<ShaderBuffer>& buffers_;
  std::vector<Form> forms_;
  std::vector<Type> types_;
};

/// Adds those of a list such as "M=64,scale=0.125".
void add_values(ShaderValues& values, const std::string& list, std::string_view flag);

std::vector<std::string> split(const std::string& text, char separator);

/// A list such as "2,2,1" or "64x128".
std::vector<std::uint32_t> parse_numbers(const std::string& text, char separator,
                                         std::string_view flag);

/// One to three numbers, padded with 1.
std::array<std::uint32_t, 3> parse_extents(const std::string& text, std::string_view flag);

/// The elements of an .npy file, or the bytes of any other.
NpyArray read_array(const std::filesystem::path& path);

}  // namespace coopref::cli
