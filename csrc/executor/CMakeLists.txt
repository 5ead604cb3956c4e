# Each folder includes only those before it: program, machine, then isa and races, reader, bindings.
set(readers reader/Decoder.cpp reader/Listing.cpp reader/Metadata.cpp reader/Reader.cpp)
set(bindings bindings/Listing.cpp bindings/Module.cpp bindings/Program.cpp bindings/Result.cpp)

# Only the bindings depend on Python, so wheels for several Pythons share the rest.
add_library(
  hcu_fix_executor OBJECT
  isa/CacheOps.cpp
  isa/FloatOps.cpp
  isa/GlobalOps.cpp
  isa/IntegerOps.cpp
  isa/LdsOps.cpp
  isa/MatrixOps.cpp
  isa/ScalarOps.cpp
  isa/Table.cpp
  isa/VectorUnit.cpp
  machine/ComputeUnit.cpp
  machine/Dispatch.cpp
  machine/Host.cpp
  machine/Machine.cpp
  machine/Memory.cpp
  machine/Proof.cpp
  machine/Relevance.cpp
  machine/Ending.cpp
  machine/Schedule.cpp
  races/Clock.cpp
  races/Detector.cpp
  races/Guesses.cpp
  races/History.cpp
  races/Influence.cpp
  races/Order.cpp
  races/Recorder.cpp
  races/Shadow.cpp
  races/Suspects.cpp
  ${readers})
target_include_directories(hcu_fix_executor PUBLIC .)
# The ISA says which operations fuse, so the compiler must not. Nothing reads errno or FP flags.
target_compile_options(hcu_fix_executor PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
set_source_files_properties(${bindings} ${readers} machine/Ending.cpp PROPERTIES COMPILE_OPTIONS -O1)

hcu_fix_module(_executor ${bindings})
target_link_libraries(_executor PRIVATE hcu_fix_executor)

option(HCU_FIX_FUZZ "Build fuzz_reader, which needs Clang" OFF)
if(HCU_FIX_FUZZ)
  add_executable(fuzz_reader EXCLUDE_FROM_ALL fuzz/Reader.cpp)
  target_compile_options(hcu_fix_executor PRIVATE -fsanitize=fuzzer-no-link)
  target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_reader PRIVATE hcu_fix_executor)
endif()
