add_library(hcu_fix_analysis OBJECT Barriers.cpp Effects.cpp Loops.cpp OneThread.cpp Recovery.cpp
                                    ScalarLoads.cpp Summary.cpp Threads.cpp)
target_compile_options(hcu_fix_analysis PRIVATE -O2)
hcu_fix_link_llvm(
  hcu_fix_analysis
  LLVMAnalysis LLVMAsmParser LLVMCore LLVMBinaryFormat LLVMBitReader LLVMBitstreamReader
  LLVMDebugInfoDWARF LLVMDebugInfoDWARFLowLevel LLVMFrontendHLSL LLVMObject LLVMProfileData
  LLVMRemarks LLVMTargetParser LLVMSupport LLVMDemangle)

hcu_fix_module(_analysis Bindings.cpp)
target_compile_options(_analysis PRIVATE -O2)
target_link_libraries(_analysis PRIVATE hcu_fix_analysis)
# Recovery.cpp takes over the ways in which LLVM ends a process.
target_link_options(_analysis PRIVATE LINKER:--wrap=__assert_fail LINKER:--wrap=abort
                    LINKER:--wrap=_ZN4llvm25llvm_unreachable_internalEPKcS1_j)
