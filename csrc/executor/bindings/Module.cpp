#include "bindings/Bindings.h"
#include "machine/Launch.h"
#include "machine/Occupancy.h"

PYBIND11_MODULE(_executor, module) {
  using namespace executor;
  module.attr("MAX_WORKGROUPS") = kMaxWorkgroups;
  module.attr("MAX_DEFAULT_RESIDENT") = kMaxDefaultResident;
  module.attr("DEFAULT_STEP_LIMIT") = kDefaultStepLimit;
  module.attr("COMPUTE_UNITS") = std::map<std::string, u32>{
      {"gfx90a", computeUnitsOf(Chip::Gfx90a)}, {"gfx942", computeUnitsOf(Chip::Gfx942)}};
  py::register_local_exception<AssemblyError>(module, "AssemblyError", PyExc_ValueError);
  bindListing(module);
  bindResult(module);
  bindProgram(module);
}
