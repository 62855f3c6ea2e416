target_sources(coopref_emulator PRIVATE
  context.cpp fragment.cpp multiply.cpp reduce.cpp scalar.cpp scalar_function.cpp
  strided.cpp tensor_access.cpp tensor_address.cpp tensor_layout.cpp transfer.cpp typing.cpp
  vector_matrix.cpp vector_product.cpp)
