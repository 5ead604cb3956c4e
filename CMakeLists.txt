cmake_minimum_required(VERSION 3.22)
project(triton_hcu_fix LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -ffunction-sections -fdata-sections)

option(HCU_FIX_SANITIZE "Build with ASan, UBSan and assertions. Python must then preload libasan" OFF)
if(HCU_FIX_SANITIZE)
  # The check of a vptr needs RTTI, which MLIR is built without.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -UNDEBUG -D_GLIBCXX_ASSERTIONS -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()

set(HCU_FIX_MODULES passes analysis executor CACHE STRING "The extension modules to build")
if(HCU_FIX_MODULES)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  include(cmake/StaticLLVM.cmake)
endif()

# An extension module exports only its init function: the host has another LLVM in the process.
function(hcu_fix_module name)
  pybind11_add_module(${name} NO_EXTRAS ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
  # The cache key reads this hash in place of the whole library.
  target_link_options(${name} PRIVATE LINKER:--build-id=sha1)
  install(TARGETS ${name} LIBRARY DESTINATION triton_hcu_fix)
endfunction()

set(passes_folder third_party/hcu)
set(analysis_folder csrc/audit)
set(executor_folder csrc/executor)
foreach(module IN LISTS HCU_FIX_MODULES)
  add_subdirectory(${${module}_folder})
endforeach()

# What activates the plugin when a host skips its entry point.
install(FILES python/startup/triton_hcu_fix.pth DESTINATION .)
if(SKBUILD_STATE STREQUAL "wheel")
  install(FILES python/startup/sitecustomize.py DESTINATION "${SKBUILD_DATA_DIR}")
endif()
