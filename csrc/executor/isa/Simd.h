// Compiles a hot function a second time for AVX2, and picks the version that the host can run.
// Both give the same bits, because the build forbids the compiler to fuse operations.
#pragma once

namespace executor {

#ifdef __x86_64__

template <auto Function, class... A>
[[gnu::target("avx2,fma,bmi,bmi2"), gnu::flatten]] void withAvx2(A... arguments) {
  Function(arguments...);
}

/// Few hosts need this one, so it is compiled for size, which is quick.
template <auto Function, class... A> [[gnu::cold]] void withoutAvx2(A... arguments) {
  Function(arguments...);
}

bool hasAvx2();

template <auto Function, class... A> auto pickVersion(void (*)(A...)) {
  return hasAvx2() ? withAvx2<Function, A...> : withoutAvx2<Function, A...>;
}
template <auto Function> auto fastest() { return pickVersion<Function>(Function); }

#else

template <auto Function> auto fastest() { return Function; }

#endif

} // namespace executor
