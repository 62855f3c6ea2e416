// coopref._core. Arrays cross as bytes; the package's Python gives them dtypes and checks
// arguments.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "coopref/approximate.h"
#include "coopref/core.h"
#include "coopref/emulator.h"
#include "coopref/gemm.h"
#include "coopref/shader.h"
#include "emulator/api/argument.h"
#include "emulator/matrix/tensor_layout.h"
#include "emulator/numeric/function_unit.h"
#include "emulator/numeric/type_names.h"
#include "python/devices.h"
#include "python/ptx_kernels.h"

namespace nb = nanobind;

namespace coopref {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using ByteArray = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Words = std::vector<std::uint32_t>;

Bytes copy_of(const ByteArray& array) { return {array.data(), array.data() + array.size()}; }

template <class T>
nb::capsule owner_of(T* object) {
  return nb::capsule(object, [](void* owned) noexcept { delete static_cast<T*>(owned); });
}

nb::ndarray<nb::numpy, std::uint8_t> as_array(Bytes bytes) {
  bytes.reserve(1);  // NumPy takes a null pointer for no data at all
  auto* owned = new Bytes(std::move(bytes));
  return {owned->data(), {owned->size()}, owner_of(owned)};
}

/// NumPy refuses DLPack's bf16 and fp8. This gives their type code, and the same memory as words.
auto view_dlpack(const nb::ndarray<nb::ro, nb::device::cpu>& array) {
  nb::dlpack::dtype word = array.dtype();
  word.code = static_cast<std::uint8_t>(nb::dlpack::dtype_code::UInt);
  const std::vector<std::size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  return std::pair(array.dtype().code, nb::ndarray<nb::numpy, nb::ro>(
                                           array.data(), shape.size(), shape.data(),
                                           owner_of(new auto(array)), array.stride_ptr(), word));
}

void bind_errors(nb::module_& module) {
  const nb::exception<Error> error(module, "Error");
  const nb::exception<InvalidInput> invalid(module, "InvalidInput",
                                            nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  const nb::exception<UndefinedBehavior> undefined(module, "UndefinedBehavior", error);
  const nb::exception<Unsupported> unsupported(module, "Unsupported", error);
  error.doc() = "The base of every error that coopref raises on purpose.";
  invalid.doc() = "An argument or a file is malformed.";
  undefined.doc() = "The program breaks a rule, whose name starts the message.";
  unsupported.doc() = "The device, the profile or coopref does not offer what is needed.";
}

void bind_gemm(nb::module_& module) {
  nb::class_<HostMatrix>(module, "HostMatrix")
      .def("__init__",
           [](HostMatrix* self, const std::string& type, std::vector<std::size_t> shape,
              const ByteArray& bytes) {
             HostMatrix matrix;
             matrix.type = parse_type(type);
             matrix.shape = std::move(shape);
             matrix.bytes = copy_of(bytes);
             new (self) HostMatrix(std::move(matrix));
           })
      .def_prop_ro("type", [](const HostMatrix& self) { return std::string(name_of(self.type)); })
      .def_ro("shape", &HostMatrix::shape)
      .def("take_bytes", [](HostMatrix& self) { return as_array(std::move(self.bytes)); });

  nb::class_<GemmOptions>(module, "GemmOptions")
      .def(nb::init())
      .def_rw("profile", &GemmOptions::profile)
      .def_rw("types", &GemmOptions::types)
      .def_rw("path", &GemmOptions::path)
      .def_rw("instruction_k", &GemmOptions::instruction_k)
      .def_rw("split_k_size", &GemmOptions::split_k_size)
      .def_rw("promote_every", &GemmOptions::promote_every)
      .def_rw("scaling", &GemmOptions::scaling)
      .def_rw("a_scales", &GemmOptions::a_scales)
      .def_rw("b_scales", &GemmOptions::b_scales)
      .def_rw("threads", &GemmOptions::threads)
      .def_rw("leftover_first", &GemmOptions::leftover_first)
      .def_rw("split_k_reduction", &GemmOptions::split_k_reduction)
      .def_rw("tf32_rounding", &GemmOptions::tf32_rounding)
      .def_rw("alpha", &GemmOptions::alpha)
      .def_rw("beta", &GemmOptions::beta)
      .def_rw("bias", &GemmOptions::bias)
      .def_rw("epilogue", &GemmOptions::epilogue)
      .def_rw("sparse", &GemmOptions::sparse);

  const auto gemm = [](const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                       const std::optional<HostMatrix>& c, const std::optional<std::string>& name) {
    const auto parse = [&] { return name ? std::optional(parse_type(*name)) : std::nullopt; };
    const std::optional<Type> result = parse_argument("result_type", parse);
    HostMatrix d = core::gemm(options, a, b, c, result);
    if (d.type != result.value_or(d.type))
      throw InvalidInput(fmt::format("result_type: {} does not round to {}", d.type, *result));
    return d;
  };
  module.def("gemm", gemm, Unlocked());
  module.def("gemm_mismatch", core::gemm_mismatch, Unlocked());
  module.def("bound_mismatch", core::bound_mismatch, Unlocked());
}

HostMatrix approximate_array(const std::string& profile, const std::string& name, HostMatrix x) {
  const auto function = parse_argument("function", [&] { return parse_name<Approximation>(name); });
  core::approximate(profile, function, x.type, std::as_writable_bytes(std::span(x.bytes)));
  return x;
}

/// Each mutator's operands, in the order of core::LayoutField or core::ViewField; none to skip it.
using Fields = std::vector<std::optional<Words>>;

template <class Field, class State>
State with_fields(State state, const Fields& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i]) state = core::with(state, static_cast<Field>(i), *fields[i]);
  }
  return state;
}

/// Returns the tensor after a store, or the matrix after a load.
HostMatrix access_tensor(bool store, HostMatrix tensor, HostMatrix matrix,
                         const std::string& clamp_mode, const Fields& layout_fields,
                         const Words& permutation, const Fields& view_fields) {
  static const Emulator any_device("exact");
  any_device.run([&] {
    const auto rank =
        layout_fields.at(static_cast<std::size_t>(core::LayoutField::dimension))->size();
    const core::Layout layout = with_fields<core::LayoutField>(
        core::new_layout(rank, parse_name<ClampMode>(clamp_mode)), layout_fields);
    const core::View view =
        permutation.empty()
            ? nullptr
            : with_fields<core::ViewField>(
                  core::new_view(view_fields.at(0).has_value(), permutation), view_fields);

    const auto in_buffer = [](const HostMatrix& array) {
      return core::Address{core::new_buffer(std::as_bytes(std::span(array.bytes))), 0,
                           size_of(array.type)};
    };
    const core::Address memory = in_buffer(tensor), elements = in_buffer(matrix);
    const core::Kind kind{.component = matrix.type,
                          .rows = static_cast<std::uint32_t>(matrix.shape.at(0)),
                          .columns = static_cast<std::uint32_t>(matrix.shape.at(1))};
    const auto packed = [&](std::uint32_t row, std::uint32_t column) {
      return row * kind.columns + column;
    };
    const core::Value value = core::gather(kind, elements, packed);
    if (store) {
      core::store_tensor(value, memory, layout, view);
      core::read(memory, std::as_writable_bytes(std::span(tensor.bytes)));
    } else {
      core::scatter(core::load_tensor(value, memory, layout, view), elements, packed);
      core::read(elements, std::as_writable_bytes(std::span(matrix.bytes)));
    }
  });
  return std::move(store ? tensor : matrix);
}

/// `call` has the groups and the push constants. A buffer is a set, a binding, its bytes, and
/// whether they may be written.
DispatchResult dispatch_in_place(
    const ShaderPipeline& pipeline, const Dispatch& call,
    const std::vector<std::tuple<std::uint32_t, std::uint32_t, ByteArray, bool>>& arrays) {
  using Memory = ShaderPipeline::Memory;
  std::vector<ShaderPipeline::Buffer> buffers;
  for (const auto& [set, binding, array, writable] : arrays) {
    const std::span bytes(const_cast<std::uint8_t*>(array.data()), array.size());
    buffers.push_back({{{set, binding}}, writable ? Memory(bytes) : Memory(std::as_bytes(bytes))});
  }
  const nb::gil_scoped_release unlocked;
  return pipeline.dispatch(call.groups, buffers, call.push_values, call.push_bytes);
}

void bind_shaders(nb::module_& module) {
  nb::class_<Dispatch>(module, "Dispatch")
      .def(nb::init())
      .def_rw("profile", &Dispatch::profile)
      .def_rw("groups", &Dispatch::groups)
      .def_rw("constants", &Dispatch::constants)
      .def_rw("push_bytes", &Dispatch::push_bytes)
      .def_rw("push_values", &Dispatch::push_values)
      .def_rw("entry_point", &Dispatch::entry_point)
      .def_rw("subgroup_size", &Dispatch::subgroup_size)
      .def_rw("local_size", &Dispatch::local_size)
      .def_rw("checks", &Dispatch::checks)
      .def_rw("allowed", &Dispatch::allowed)
      .def_rw("keep_going", &Dispatch::keep_going)
      .def_rw("find_non_finite", &Dispatch::find_non_finite)
      .def_rw("robust", &Dispatch::robust)
      .def_rw("max_steps", &Dispatch::max_steps)
      .def_rw("threads", &Dispatch::threads)
      .def("bind",
           [](Dispatch& self, std::uint32_t set, std::uint32_t binding, const ByteArray& bytes) {
             self.buffers.push_back({.bindings = {{set, binding}}, .bytes = copy_of(bytes)});
           });

  nb::class_<DispatchResult>(module, "DispatchResult")
      .def_ro("errors", &DispatchResult::errors)
      .def_ro("first_non_finite", &DispatchResult::first_non_finite)
      .def_ro("warnings", &DispatchResult::warnings)
      .def_ro("inexact", &DispatchResult::inexact)
      .def("take_bytes", [](DispatchResult& self, std::size_t index) {
        return as_array(std::move(self.buffers.at(index)));
      });

  nb::class_<ShaderPipeline>(module, "ShaderPipeline")
      .def(nb::init<Words, Dispatch>(), Unlocked())
      .def("dispatch", dispatch_in_place);

  const auto load = [](const std::string& path, const std::vector<std::string>& defines,
                       const std::vector<std::string>& folders) {
    return load_shader(path, defines, folders);
  };
  module.def("load_shader", load, Unlocked());
  module.def("run_shader", run_shader, Unlocked());
}

}  // namespace
}  // namespace coopref

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_core, module) {
  module.attr("__version__") = COOPREF_VERSION;
  coopref::bind_errors(module);
  coopref::bind_gemm(module);
  coopref::bind_shaders(module);
  coopref::bind_devices(module);
  coopref::bind_ptx_kernels(module);
  module.def("access_tensor", coopref::access_tensor, coopref::Unlocked());
  module.def("approximate", coopref::approximate_array, coopref::Unlocked());
  module.def("view_dlpack", coopref::view_dlpack);
}
