#include "cli/exec_buffers.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>

#include "cli/npy_types.h"
#include "cli/output_paths.h"
#include "emulator/numeric/type_names.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

constexpr double max_buffer_size = 0x1p32;

std::pair<std::string, std::string> key_and_value(const std::string& text, std::string_view flag) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos || equals == 0 || equals + 1 == text.size()) {
    throw InvalidInput(fmt::format("{}: {:?} is not of the form KEY=VALUE", flag, text));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

bool has_extension(const std::filesystem::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

bool is_binding(const std::string& key) {
  return !key.empty() && std::isdigit(static_cast<unsigned char>(key.front())) != 0;
}

ShaderBinding parse_binding(const std::string& key) {
  const auto numbers = parse_numbers(key, '.', "binding");
  if (numbers.size() > 2) throw InvalidInput(fmt::format("binding {:?} is not N or SET.N", key));
  return {numbers.size() == 2 ? numbers.front() : 0, numbers.back()};
}

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::vector<std::uint32_t> parse_numbers(const std::string& text, char separator,
                                         std::string_view flag) {
  std::vector<std::uint32_t> numbers;
  for (const std::string& part : split(text, separator)) {
    const char* end = part.data() + part.size();
    const auto [stop, error] = std::from_chars(part.data(), end, numbers.emplace_back());
    if (error != std::errc() || stop != end) {
      throw InvalidInput(
          fmt::format("{}: {:?} in {:?} is not a whole number of 32 bits", flag, part, text));
    }
  }
  return numbers;
}

std::array<std::uint32_t, 3> parse_extents(const std::string& text, std::string_view flag) {
  auto numbers = parse_numbers(text, ',', flag);
  if (numbers.size() > 3 || std::ranges::count(numbers, 0) > 0) {
    throw InvalidInput(fmt::format("{} takes one to three numbers above 0, such as 2,2,1", flag));
  }
  numbers.resize(3, 1);
  return {numbers[0], numbers[1], numbers[2]};
}

void add_values(ShaderValues& values, const std::string& list, std::string_view flag) {
  for (const std::string& item : split(list, ',')) {
    const auto [name, value] = key_and_value(item, flag);
    if (!values.emplace(name, value).second)
      throw InvalidInput(fmt::format("{}: {} is given twice", flag, name));
  }
}

NpyArray read_array(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  if (has_extension(path, ".npy") || has_extension(path, ".npz") || bytes.starts_with(npy_magic))
    return parse_npy(bytes, path.string());
  return {.shape = {bytes.size()}, .bytes = {bytes.begin(), bytes.end()}};
}

ExecBuffers::ExecBuffers(const std::vector<std::string>& named,
                         const std::vector<std::string>& bound, std::vector<ShaderBuffer>& buffers)
    : buffers_(buffers) {
  for (const std::string& argument : named) {
    const auto [name, source] = key_and_value(argument, "--buffer");
    if (is_binding(name))
      throw InvalidInput(fmt::format("--buffer: the name {:?} starts with a digit", name));
    buffers[add("buffer " + name, source)].name = name;
  }
  // An alias may come before the binding that it names.
  for (const bool aliases : {false, true}) {
    for (const std::string& argument : bound) {
      const auto [key, source] = key_and_value(argument, "--bind");
      if (source.starts_with('@') != aliases) continue;
      const ShaderBinding binding = parse_binding(key);
      buffers[aliases ? find(source.substr(1)) : add("binding " + key, source)].bindings.push_back(
          binding);
    }
  }
}

std::size_t ExecBuffers::add(const std::string& label, const std::string& source) {
  ShaderBuffer& buffer = buffers_.emplace_back();
  Form& form = forms_.emplace_back(label);
  Type& type = types_.emplace_back(Type::u8);
  const auto parts = split(source, ':');
  if (parts.size() > 1 && parts[0] == "values") {
    add_values(buffer.values, source.substr(parts[0].size() + 1), label);
  } else if (parts.size() > 1 && (parts[0] == "zeros" || parts[0] == "empty")) {
    if (parts.size() != 3) {
      throw InvalidInput(
          fmt::format("{}: {:?} is not like {}:f32:64x128", label, source, parts[0]));
    }
    type = parse_type(parts[1]);
    form.array = {kind_of(type), size_of(type)};
    double size = size_of(type);
    for (const std::uint32_t extent : parse_numbers(parts[2], 'x', label)) {
      form.array.shape.push_back(extent);
      size *= extent;
    }
    if (size == 0 || size > max_buffer_size) {
      throw InvalidInput(fmt::format("{}: a buffer holds from 1 byte to 4 GiB", label));
    }
    buffer.bytes.resize(static_cast<std::size_t>(size));
    buffer.undefined = parts[0] == "empty";
  } else {
    form.array = read_array(source);
    type = type_of(form.array).value_or(raw_type_of(form.array));
    buffer.bytes = std::exchange(form.array.bytes, {});
  }
  return buffers_.size() - 1;
}

std::size_t ExecBuffers::find(const std::string& key) const {
  const auto found = std::ranges::find_if(buffers_, [&](const ShaderBuffer& buffer) {
    if (!is_binding(key)) return !key.empty() && buffer.name == key;
    return std::ranges::count(buffer.bindings, parse_binding(key)) > 0;
  });
  if (found == buffers_.end())
    throw InvalidInput(fmt::format("no buffer or binding {:?} is given", key));
  return found - buffers_.begin();
}

std::vector<ExecBuffers::Save> ExecBuffers::saves(const std::vector<std::string>& arguments,
                                                  std::string_view flag) const {
  std::vector<Save> all;
  for (const std::string& argument : arguments) {
    const auto [key, path] = key_and_value(argument, flag);
    if (has_extension(path, ".npz"))
      throw InvalidInput(fmt::format("{}: coopref writes .npy, not .npz", flag));
    require_file_in_folder(all.emplace_back(find(key), path).path, flag);
  }
  return all;
}

void ExecBuffers::save(const std::vector<Save>& saves, std::vector<Bytes>& contents) const {
  for (const auto& [buffer, path] : saves) {
    Bytes& bytes = contents[buffer];
    if (!has_extension(path, ".npy")) {
      write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      continue;
    }
    NpyArray array = forms_[buffer].array;
    if (!buffers_[buffer].values.empty()) array.shape = {bytes.size()};
    array.bytes.swap(bytes);
    write_npy(path, array);
    array.bytes.swap(bytes);
  }
}

}  // namespace coopref::cli
