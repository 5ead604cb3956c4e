// LLVM's archives have assertions on and no exceptions. The linker sends their calls to abort and
// its relatives here (--wrap), which affects only this module's private copy of LLVM and, unlike
// llvm::CrashRecoveryContext, installs no signal handler in the host's process.

#include "Recovery.h"

#include "llvm/Support/ErrorHandling.h"

#include <array>
#include <csetjmp>
#include <cstring>
#include <mutex>
#include <pthread.h>

extern "C" [[noreturn]] void __real_abort();

namespace hcu::analysis {
namespace {

/// LLVM's parser recurses once for each open bracket. Compilers' output nests about five deep.
constexpr int maxNesting = 64;
/// It also recurses along chains of metadata and named types, which only the size of a text bounds.
constexpr size_t stackPerByte = 32;
constexpr size_t stackReserve = 256 << 10;

struct Job {
  const std::function<void()> &work;
  std::optional<std::string> failure;
  std::jmp_buf escape;
};

thread_local Job *currentJob = nullptr;

[[noreturn]] void giveUp(const char *cause) {
  if (!currentJob)
    __real_abort();
  currentJob->failure = std::string("LLVM gave up: ") + (cause ? cause : "no cause given");
  std::longjmp(currentJob->escape, 1);
}

void *run(void *job) {
  currentJob = static_cast<Job *>(job);
  try {
    if (!setjmp(currentJob->escape))
      currentJob->work();
  } catch (const std::exception &error) {
    currentJob->failure = std::string("LLVM gave up: ") + error.what();
  }
  currentJob = nullptr;
  return nullptr;
}

enum Role : char { Other, Opens, Closes, Skips };

/// A table, because a switch on every byte took a twentieth of the whole audit.
constexpr std::array<Role, 256> roles = [] {
  std::array<Role, 256> table{};
  table['('] = table['['] = table['{'] = table['<'] = Opens;
  table[')'] = table[']'] = table['}'] = table['>'] = Closes;
  table['"'] = table[';'] = Skips;
  return table;
}();

bool nestsTooDeeply(const std::string &text) {
  int depth = 0;
  const char *end = text.data() + text.size();
  // The one constant that nests with no bracket. No GPU code has it.
  for (const char *at = text.data(); (at = (const char *)memmem(at, end - at, "no_cfi", 6)); ++at)
    if (++depth > maxNesting)
      return true;
  for (size_t i = 0; i < text.size(); ++i) {
    Role role = roles[static_cast<unsigned char>(text[i])];
    if (role == Other)
      continue;
    depth += (role == Opens) - (role == Closes);
    if (depth > maxNesting)
      return true;
    if (role == Skips)
      i = text.find(text[i] == ';' ? '\n' : '"', i + 1);
    if (i == std::string::npos)
      break;
  }
  return false;
}

/// The bytes of stack left to the calling thread.
size_t freeStack() {
  thread_local const char *limit = [] {
    void *lowest = nullptr;
    size_t size;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &lowest, &size);
      pthread_attr_destroy(&attributes);
    }
    return static_cast<const char *>(lowest);
  }();
  auto *here = static_cast<const char *>(__builtin_frame_address(0));
  return limit && here > limit ? here - limit : 0;
}

void runOnNewStack(Job &job, size_t stackSize) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackSize);
  if (pthread_create(&thread, &attributes, run, &job) == 0)
    pthread_join(thread, nullptr);
  else
    job.failure = "there is too little memory to parse it";
  pthread_attr_destroy(&attributes);
}

} // namespace

std::optional<std::string> runWithRecovery(const std::string &text,
                                           const std::function<void()> &work) {
  static std::once_flag once;
  std::call_once(once, [] {
    auto handler = [](void *, const char *cause, bool) { giveUp(cause); };
    llvm::install_fatal_error_handler(handler);
    llvm::install_bad_alloc_error_handler(handler);
  });
  if (nestsTooDeeply(text))
    return "it nests more than " + std::to_string(maxNesting) + " deep";

  Job job{work, {}, {}};
  size_t stackSize = stackReserve + stackPerByte * text.size();
  if (stackSize <= freeStack())
    run(&job);
  else
    runOnNewStack(job, stackSize);
  return job.failure;
}

} // namespace hcu::analysis

extern "C" {
void __wrap___assert_fail(const char *assertion, const char *, unsigned, const char *) {
  hcu::analysis::giveUp(assertion);
}
void __wrap__ZN4llvm25llvm_unreachable_internalEPKcS1_j(const char *cause, const char *, unsigned) {
  hcu::analysis::giveUp(cause);
}
void __wrap_abort() { hcu::analysis::giveUp(nullptr); }
}
