#include "emulator/support/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "coopref/error.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

constexpr std::size_t max_axes = 64;  // as in NumPy

/// The header is a Python dictionary with three keys.
class Header {
 public:
  explicit Header(std::string_view text) : text_(text) {}

  /// Returns whether it is big-endian.
  bool read_dtype(NpyArray& array) const {
    const std::string_view value = after("'descr'");
    const std::string_view code = value.substr(0, value.find('\'', 1) + 1);  // such as '<f4'
    const auto is_one_of = [&](std::size_t at, std::string_view letters) {
      return code.size() == 5 && letters.find(code[at]) != letters.npos;
    };
    if (!is_one_of(1, "<>|") || !is_one_of(2, "fiubV") || !is_one_of(3, "1248")) {
      throw InvalidInput(
          fmt::format("the dtype {:?} is not a real number of up to 8 bytes", code.substr(0, 40)));
    }
    array.kind = code[2];
    array.element_size = code[3] - '0';
    return code[1] == '>';
  }

  bool column_major() const { return after("'fortran_order'").starts_with("True"); }

  std::vector<std::size_t> shape() const {
    std::string_view rest = after("'shape'");
    std::vector<std::size_t> extents;
    while (!(rest = skip(rest, "(, ")).starts_with(')')) {
      if (extents.size() == max_axes)
        throw InvalidInput(fmt::format("the array has over {} axes", max_axes));
      const auto [end, error] =
          std::from_chars(rest.data(), rest.data() + rest.size(), extents.emplace_back());
      if (error != std::errc()) throw InvalidInput("the header's shape is malformed");
      rest.remove_prefix(end - rest.data());
    }
    return extents;
  }

 private:
  static std::string_view skip(std::string_view text, std::string_view characters) {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
  }

  std::string_view after(std::string_view key) const {
    const std::size_t at = text_.find(key);
    if (at == text_.npos) throw InvalidInput(fmt::format("the header has no {}", key));
    return skip(text_.substr(at + key.size()), ": ");
  }

  std::string_view text_;
};

void copy_column_major(std::string_view data, NpyArray& array) {
  const std::size_t size = array.element_size;
  array.bytes.resize(data.size());
  for (std::size_t from = 0; from < data.size() / size; ++from) {
    std::size_t to = 0;
    for (std::size_t rest = from; const std::size_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&array.bytes[to * size], &data[from * size], size);
  }
}

NpyArray parse(std::string_view file) {
  if (file.empty()) throw InvalidInput("the file is empty");
  if (file.starts_with("PK"))
    throw InvalidInput("it is an archive, such as .npz; save one array with numpy.save");
  if (!file.starts_with(npy_magic) || file.size() < 12) throw InvalidInput("not a .npy file");
  const int version = static_cast<std::uint8_t>(file[npy_magic.size()]);
  if (version < 1 || version > 3)
    throw InvalidInput(fmt::format("its .npy version is {}, not 1 to 3", version));
  const std::size_t length_size = version == 1 ? 2 : 4;
  const std::size_t start = npy_magic.size() + 2 + length_size;
  std::uint32_t length = 0;
  std::memcpy(&length, &file[start - length_size], length_size);
  if (length > file.size() - start) throw InvalidInput("the header is cut short");
  const Header header(file.substr(start, length));
  const std::string_view data = file.substr(start + length);

  NpyArray array;
  const bool big_endian = header.read_dtype(array);
  array.shape = header.shape();
  double needed = array.element_size;  // exact for any real file, and it cannot wrap
  for (const std::size_t extent : array.shape) needed *= std::max(static_cast<double>(extent), 1.0);
  if (needed >= 0x1p63) throw InvalidInput(fmt::format("the shape {} is too large", array.shape));
  if (std::ranges::count(array.shape, 0) > 0) needed = 0;
  if (needed != static_cast<double>(data.size())) {
    throw InvalidInput(fmt::format("{} of shape {} takes {} bytes, but the file holds {}",
                                   array.dtype(), array.shape, needed, data.size()));
  }
  if (header.column_major()) {
    copy_column_major(data, array);
  } else {
    array.bytes.assign(data.begin(), data.end());
  }
  for (std::size_t at = 0; big_endian && at < array.bytes.size(); at += array.element_size)
    std::ranges::reverse(std::span(array.bytes).subspan(at, array.element_size));
  return array;
}

}  // namespace

std::string NpyArray::dtype() const {
  if (kind == 'b') return "bool";
  const char* family = kind == 'f' ? "float" : kind == 'i' ? "int" : kind == 'u' ? "uint" : "void";
  return fmt::format("{}{}", family, 8 * element_size);
}

NpyArray parse_npy(std::string_view file, std::string_view source) {
  try {
    return parse(file);
  } catch (const InvalidInput& error) {
    throw InvalidInput(fmt::format("{}: {}", source, error.what()));
  }
}

NpyArray read_npy(const std::filesystem::path& path) {
  return parse_npy(read_file(path), path.string());
}

void write_npy(const std::filesystem::path& path, const NpyArray& array) {
  std::string header = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
      array.element_size == 1 || array.kind == 'V' ? '|' : '<', array.kind, array.element_size,
      fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  const std::size_t before = npy_magic.size() + 4;
  header.append(63 - (before + header.size()) % 64, ' ') += '\n';  // the data is aligned to 64

  std::string file(npy_magic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  file += header;
  file.append(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
  write_file(path, file);
}

}  // namespace coopref
