#include <nlohmann/json.hpp>

#include "cli/device_arguments.h"
#include "cli/exec_ptx.h"
#include "conformance/differences.h"
#include "device_runners/user_shader.h"
#include "emulator/spirv/allowances.h"
#include "emulator/support/json.h"

namespace coopref::cli {
namespace {

struct ExecFlags {
  std::string shader, groups = "1,1,1";
  std::optional<std::string> device, local_size;
  std::vector<std::string> bind, buffer, save, save_device, spec, push, defines, include_folders;
  PtxFlags ptx;
  DeviceArguments device_arguments;
  Dispatch dispatch;  // for the flags that need no parsing
  bool no_checks = false, strict = false, json = false;
};

Dispatch dispatch_for(const ExecFlags& arguments) {
  Dispatch dispatch = arguments.dispatch;
  dispatch.checks = !arguments.no_checks;
  dispatch.groups = parse_extents(arguments.groups, "--groups");
  if (arguments.local_size)
    dispatch.local_size = parse_extents(*arguments.local_size, "--local-size");
  for (const std::string& list : arguments.spec) add_values(dispatch.constants, list, "--spec");
  for (const std::string& source : arguments.push) {
    std::error_code no_path;  // a long list is too long for one
    if (source.find('=') != source.npos && !std::filesystem::exists(source, no_path)) {
      add_values(dispatch.push_values, source, "--push");
    } else if (dispatch.push_bytes.empty()) {
      dispatch.push_bytes = read_array(source).bytes;
    } else {
      throw InvalidInput("--push takes only one file");
    }
  }
  return dispatch;
}

std::optional<Device> device_if_named(const ExecFlags& arguments) {
  if (!arguments.device) {
    if (!arguments.save_device.empty()) throw InvalidInput("--save-device needs --device");
    arguments.device_arguments.refuse_running_flags();
    return std::nullopt;
  }
  if (parse_device_id(*arguments.device).api !=
      (is_ptx_file(arguments.shader) ? Api::cuda : Api::vulkan)) {
    throw InvalidInput("--device: a shader runs on vulkan[:N] only, and PTX on cuda[:N]");
  }
  TargetOptions options = arguments.device_arguments.for_device(*arguments.device);
  if (arguments.dispatch.robust) options.worker.emplace_back("--robust");
  return open_device(options);
}

Profile choose_profile(const ExecFlags& arguments, const std::optional<Device>& device) {
  if (const auto& name = arguments.device_arguments.profile) return load_profile(*name);
  const auto matched =
      device ? match_profile(name_of(device->info().id.api), device->info().name) : std::nullopt;
  if (matched) return *matched;
  throw InvalidInput(fmt::format("{}give --profile, such as {}",
                                 device ? "no profile names this device; " : "",
                                 is_ptx_file(arguments.shader) ? "sm90" : "sm90-vulkan or exact"));
}

void print_notes(const DispatchResult& result) {
  constexpr std::size_t most = 5;
  for (const std::string& warning : result.warnings) fmt::print(stderr, "warning: {}\n", warning);
  for (std::size_t i = 0; i < std::min(most, result.inexact.size()); ++i) {
    fmt::print(stderr, "inexact: {}\n", result.inexact[i]);
  }
  if (result.inexact.size() > most) {
    fmt::print(stderr, "inexact: and {} more, which --json lists\n", result.inexact.size() - most);
  }
}

/// Moves the bytes into the result.
DispatchResult run_in_place(const spirv::Executable& executable,
                            std::vector<ShaderBuffer>& buffers) {
  Buffers contents;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const std::optional<Bytes>& patched = executable.buffers[i].patched;
    contents.push_back(patched ? Bytes(*patched) : std::move(buffers[i].bytes));
  }
  DispatchResult result = spirv::run(
      executable, std::vector<std::span<std::uint8_t>>(contents.begin(), contents.end()));
  result.buffers = std::move(contents);
  return result;
}

/// Adds the verdict to the report, and gives the same as text.
std::string judge_device(Json& report, const Outcome& outcome,
                         const std::vector<BufferDifference>& differences,
                         const ExecBuffers& buffers) {
  if (outcome.status != Outcome::Status::done) {
    const std::string verdict = outcome.status == Outcome::Status::crash ? "crash" : "timeout";
    report.update(
        {{"verdict", verdict}, {"detail", outcome.message}, {"backtrace", outcome.backtrace}});
    return describe_death(outcome);
  }
  report.update(
      {{"verdict", differences.empty() ? "pass" : "difference"}, {"differences", Json::array()}});
  std::string text = differences.empty() ? "pass: the device gives the same bits\n" : "";
  for (const BufferDifference& each : differences) {
    const Type type = buffers.types()[each.buffer];
    report["differences"].push_back({{"buffer", buffers.label(each.buffer)},
                                     {"elements", each.count},
                                     {"first", each.first},
                                     {"largest", each.largest}});
    text += fmt::format(
        "{}: {} of {} elements differ, by at most {:g}; element {} is {} on the device, not {}\n",
        buffers.label(each.buffer), each.count, each.total, each.largest, each.first,
        describe(type, each.got), describe(type, each.expected));
  }
  return text;
}

void refuse_flags_of_other_language(const ExecFlags& arguments) {
  const Dispatch& dispatch = arguments.dispatch;
  if (!is_ptx_file(arguments.shader)) {
    if (arguments.ptx.any())
      throw InvalidInput("--arg, --address, --cluster and --shared-bytes are for a .ptx file");
    return;
  }
  for (const auto& [flag, is_given] : {std::pair("--bind", !arguments.bind.empty()),
                                       {"--spec", !arguments.spec.empty()},
                                       {"--push", !arguments.push.empty()},
                                       {"--define", !arguments.defines.empty()},
                                       {"--include", !arguments.include_folders.empty()},
                                       {"--subgroup-size", dispatch.subgroup_size.has_value()},
                                       {"--robust", dispatch.robust},
                                       {"--find-non-finite", dispatch.find_non_finite}}) {
    if (is_given) throw InvalidInput(fmt::format("{} is for shaders, not for PTX", flag));
  }
}

/// They would be taken for GLSL.
void refuse_other_cuda_files(const std::filesystem::path& path) {
  const std::filesystem::path extension = path.extension();
  if (extension == ".cu" || extension == ".cubin" || extension == ".fatbin") {
    throw InvalidInput(fmt::format(
        "{}: exec takes a CUDA kernel only as a .ptx file, which nvcc -ptx makes", path.string()));
  }
}

ExitCode exec(const ExecFlags& arguments) {
  refuse_other_cuda_files(arguments.shader);
  refuse_flags_of_other_language(arguments);
  Dispatch dispatch = dispatch_for(arguments);
  const ExecBuffers buffers(arguments.buffer, arguments.bind, dispatch.buffers);
  const auto saves = buffers.saves(arguments.save, "--save");
  const auto device_saves = buffers.saves(arguments.save_device, "--save-device");
  std::unique_ptr<spirv::Module> module;
  if (!is_ptx_file(arguments.shader)) {
    module = load_module_apart(arguments.shader, arguments.defines, arguments.include_folders,
                               spirv::validation_for(dispatch.allowed));
  }
  std::optional<Device> device = device_if_named(arguments);
  const Profile profile = choose_profile(arguments, device);
  std::optional<spirv::Pipeline> pipeline;
  std::unique_ptr<spirv::Executable> executable;
  std::unique_ptr<UserKernel> kernel;
  if (module) {
    pipeline.emplace(*module, profile, dispatch);
    executable = std::make_unique<spirv::Executable>(*pipeline, dispatch);
  } else {
    kernel = load_ptx_kernel(arguments.shader, arguments.ptx, dispatch, profile);
  }

  // The standard output is for the report.
  const auto print = [](std::string_view text) { fmt::print(stderr, "{}", text); };
  DispatchResult result;
  try {
    // A device needs the buffers as they were.
    result = kernel   ? kernel->run(print)
             : device ? spirv::run(*executable)
                      : run_in_place(*executable, dispatch.buffers);
    buffers.save(saves, result.buffers);
  } catch (const UndefinedBehavior& error) {
    result.errors = {error.what()};
  }
  for (const std::string& error : result.errors) fmt::print(stderr, "{}\n", error);
  print_notes(result);
  Json report = {{"profile", profile.name},
                 {"errors", result.errors},
                 {"warnings", result.warnings},
                 {"inexact", result.inexact}};
  std::string text;
  if (dispatch.find_non_finite) {
    report["first_non_finite"] = result.first_non_finite ? Json(*result.first_non_finite) : Json();
    text += fmt::format("first non-finite value: {}\n", result.first_non_finite.value_or("none"));
  }

  // A program with undefined behaviour never reaches a device.
  ExitCode code = result.errors.empty() ? ExitCode::success : ExitCode::undefined_behavior;
  if (device && result.errors.empty()) {
    Outcome outcome = kernel ? kernel->run_on(*device) : run_on_device(*device, *executable);
    if (outcome.status == Outcome::Status::unsupported) throw Unsupported(outcome.message);
    std::vector<BufferDifference> differences;
    if (outcome.status == Outcome::Status::done) {
      buffers.save(device_saves, outcome.buffers);
      differences =
          find_differences(executable.get(), buffers.types(), result.buffers, outcome.buffers);
    }
    const DeviceInfo& info = device->info();
    report.update({{"device", format_as(info.id)}, {"name", info.name}, {"driver", info.driver}});
    text += judge_device(report, outcome, differences, buffers);
    if (outcome.status != Outcome::Status::done || !differences.empty())
      code = ExitCode::difference;
  }
  if (arguments.strict && code == ExitCode::success &&
      (!result.warnings.empty() || result.first_non_finite))
    code = ExitCode::difference;
  fmt::print("{}", arguments.json ? pretty_json(report) : text);
  return code;
}

}  // namespace

void add_exec(Command command) {
  auto& arguments = command.run(exec);
  Dispatch& dispatch = arguments.dispatch;
  DeviceArguments& device = arguments.device_arguments;
  command.required("SHADER", arguments.shader,
                   "A compute shader, as SPIR-V, its assembly or GLSL; or a .ptx file");
  command.option("--profile", device.profile,
                 "The device to act as; by default the one that names --device");
  command.option("--groups", arguments.groups, "The numbers of workgroups");
  command.option("--bind", arguments.bind,
                 "[SET.]N=SOURCE: a file, zeros:f32:64x128, empty:f32:64x128, values:M=64,a=@A, or "
                 "@ and another binding or buffer");
  command.option("--buffer", arguments.buffer, "NAME=SOURCE: a buffer whose address is @NAME");
  command.option("--save", arguments.save, "[SET.]N=FILE or NAME=FILE: as .npy, or else as bytes");
  command.option("--spec", arguments.spec, "Specialization constants by id or name: 0=128,K=64");
  command.option("--push", arguments.push, "Push constants: a file, or M=64,scale=0.125");
  command.option("-D,--define", arguments.defines, "NAME[=VALUE], for GLSL");
  command.option("-I,--include", arguments.include_folders, "A folder for #include");
  command.option("--entry-point", dispatch.entry_point, "If the module has several");
  command.option("--subgroup-size", dispatch.subgroup_size, "By default 32, or the profile's own");
  command.option("--local-size", arguments.local_size,
                 "Sets the constants of the local size; for PTX, the threads of a block");
  command.option(
      "--arg", arguments.ptx.arguments,
      "PTX: the next argument: @A, @A+256, a number, map:@A:f16:136x264:64x64:128 or a file");
  command.option("--shared-bytes", arguments.ptx.shared_bytes, "PTX: dynamic shared memory");
  command.option("--cluster", arguments.ptx.cluster, "PTX: the blocks of a cluster");
  command.option("--address", arguments.ptx.addresses,
                 "PTX: NAME=ADDRESS, for a buffer that pointers in files lead to");
  command.option("--allow", dispatch.allowed, "RULE or RULE@FILE:LINE: go on after such a breach");
  command.flag("--keep-going", dispatch.keep_going, "Report each breach, not only the first");
  command.flag("--robust", dispatch.robust, "As with robust buffer access: stray reads give zero");
  command.flag("--no-checks", arguments.no_checks, "Run faster, without looking for breaches");
  command.flag("--find-non-finite", dispatch.find_non_finite,
               "Name the first operation that makes an infinity or a NaN from finite values");
  command.flag("--strict", arguments.strict, "Exit with 1 after a warning or a non-finite value");
  command.option("--max-steps", dispatch.max_steps, "The step limit for each workgroup");
  command.option("--threads", dispatch.threads, "0 for all cores");
  command.option("--device", arguments.device,
                 "vulkan[:N], or cuda[:N] for PTX: also run there, and compare");
  command.option("--save-device", arguments.save_device, "As --save, for the device's results");
  device.declare_running(command);
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
