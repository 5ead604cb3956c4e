# Finds static MLIR and LLVM 22: the installation that MLIR_DIR names, else the build requirements.
# Their own CMake packages are not loaded, because they demand tools and libraries that we never link.

if(NOT MLIR_DIR)
  set(MLIR_DIR "$ENV{MLIR_DIR}")
endif()
if(MLIR_DIR)
  get_filename_component(llvm_roots "${MLIR_DIR}/../../.." ABSOLUTE)
else()
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import sys; print(*(f'{p}/{d}' for p in sys.path if p for d in ('mlir', 'llvm')), sep=';', end='')"
    OUTPUT_VARIABLE llvm_roots COMMAND_ERROR_IS_FATAL ANY)
endif()

set(llvm_search PATHS ${llvm_roots} NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_path(mlir_headers mlir/IR/Operation.h PATH_SUFFIXES include ${llvm_search})
find_path(llvm_headers llvm/Config/llvm-config.h PATH_SUFFIXES include ${llvm_search})

file(STRINGS "${llvm_headers}/llvm/Config/llvm-config.h" llvm_major REGEX "define LLVM_VERSION_MAJOR")
if(NOT llvm_major MATCHES " 22$")
  message(FATAL_ERROR "MLIR 22 is needed, but ${llvm_headers} has `${llvm_major}`")
endif()

message(STATUS "Using the MLIR in ${mlir_headers}")

# A distribution's LLVMSupport may call these. The linker drops those that nothing uses.
find_library(llvm_zlib NAMES z libz.so.1 HINTS ${llvm_roots} PATH_SUFFIXES lib)
find_library(llvm_zstd NAMES zstd libzstd.so.1 HINTS ${llvm_roots} PATH_SUFFIXES lib)

# Gives `target` the headers, and links the named archives. They are built without RTTI, so keep
# code that derives from their classes apart from pybind11, which needs it.
function(hcu_fix_link_llvm target)
  set(archives)
  foreach(name IN LISTS ARGN)
    find_library(archive_${name} lib${name}.a PATH_SUFFIXES lib ${llvm_search})
    list(APPEND archives "${archive_${name}}")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE "${mlir_headers}" "${llvm_headers}")
  target_compile_options(${target} PRIVATE -fno-rtti)
  target_link_libraries(${target} PRIVATE -Wl,--start-group ${archives} -Wl,--end-group)
  foreach(library IN ITEMS "${llvm_zlib}" "${llvm_zstd}")
    if(MLIR_DIR AND library)
      target_link_libraries(${target} PRIVATE -Wl,--as-needed "${library}")
    endif()
  endforeach()
endfunction()
