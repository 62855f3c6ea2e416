// Arrays, layouts and views in Slang, and the overloads of Load and Store that reach them.
#pragma once

#include "device_runners/slang/slang_scalars.h"

namespace coopref {

class SlangAccesses : public SlangScalars {
 protected:
  using SlangScalars::SlangScalars;

  /// Declares the arrays. Returns the buffers that a CUDA kernel takes as parameters, with types.
  std::vector<std::pair<std::string, std::string>> write_arrays();
  void write_layouts_and_views();

  /// The alias of the matrix's type.
  static std::string matrix_type(MatrixId id) { return fmt::format("M{}", id.index); }
  std::string matrix_arguments(const MatrixType& type);

  void emit(const op::Load& load);
  void emit(const op::Store& store);
  void emit(const op::SetLayout& set);
  void emit(const op::SetView& set);
  void emit(const op::LoadTensor& load);
  void emit(const op::StoreTensor& store);

 private:
  void write_buffer(ArrayId id, bool written);
  /// A count of the array's entries, as a count of these scalars.
  std::string in_units_of(Type scalar, ArrayId array, const Expr& count);
  template <class Access>
  std::string strided_arguments(MatrixId matrix, const Access& access);
  template <class Access>
  std::string tensor_arguments(MatrixId matrix, const Access& access, std::string_view kept);
  template <class Access>
  void write_shared_tensor_access(MatrixId matrix, const Access& access, std::string_view start);
  template <class Setter>
  void emit_setter(const Setter& set, std::uint32_t rank, std::string_view method,
                   std::string_view instruction);
};

}  // namespace coopref
