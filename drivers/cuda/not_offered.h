// How both libraries report a call that they lack.
#pragma once

namespace coopref::cuda {

/// Gives the error code for "not supported". Each library has its own definition.
int not_offered(const char* call);

/// The driver hands its `not_offered` to the runtime through cuGetExportTable, under this id.
inline constexpr char own_table_id[] = "coopref's table.";

}  // namespace coopref::cuda
