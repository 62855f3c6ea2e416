name: coopref
channels:
  - conda-forge
dependencies:
  # Compiler and tools
  - gxx=14.4
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - clang-tools=22.1
  - clang-format=22.1
  - clangxx=22.1 # builds the sanitizer run; clang-tidy needs its headers
  - compiler-rt=22.1
  - lld=22.1 # links the sanitizer run five times as fast as GNU ld
  # C++ libraries
  - eigen=5.0
  - libboost-headers=1.91 # not libboost-devel, which pulls in ICU
  - reproc-cpp=14.2
  - rapidcheck=2023.4.13
  - gtest=1.17
  - gmock=1.17
  - libhwy=1.4
  - tbb-devel=2023.1
  - cli11=2.7
  - nlohmann_json=3.12
  - fmt=12.2
  - libsqlite=3.54.1=h0737f62_100 # the build without ICU
  - zstd=1.5 # nvcc compresses PTX with this or the next
  - lz4-c=1.10
  - cutlass=4.3 # a test compares our layouts with its own
  # Vulkan
  - libvulkan-headers=1.4.341
  - libvulkan-loader=1.4.341
  - vulkan-validation-layers=1.4.341
  - glslang=16.6
  - spirv-tools=2026.4 # must be as new as glslang
  - mesa-lavapipe=26.2
  # CUDA
  - cuda-version=13.0
  - cuda-cudart-dev # cuda.h, mma.h
  - cuda-nvrtc-dev
  - cuda-crt-dev_linux-64 # crt/mma.h
  # Python
  - python=3.12
  - pip
  - numpy=2.5
  - ml_dtypes=0.5
  - nanobind=2.12
  - scikit-build-core=1.1
  - distributed=2026.8
  - pytest=9.1
  - ruff=0.16
  - mypy=1.20
