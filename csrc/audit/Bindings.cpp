// The module `triton_hcu_fix._analysis`. It includes nothing of LLVM, which is built without RTTI.

#include "Summary.h"

#include <pybind11/native_enum.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace py = pybind11;
using namespace hcu::analysis;

namespace {

/// Names and paths in IR are bytes, and need not be UTF-8.
py::str decode(const std::string &bytes) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "surrogateescape"));
}

Summary summarizeOrRaise(const std::string &text, unsigned waveSize) {
  if (waveSize != 32 && waveSize != 64)
    throw py::type_error("wave_size must be 32 or 64");
  Summary summary;
  std::optional<std::string> error;
  {
    py::gil_scoped_release unlocked;
    error = summarize(text, waveSize, summary);
  }
  if (error) {
    py::set_error(PyExc_ValueError, decode(*error));
    throw py::error_already_set();
  }
  return summary;
}

std::vector<Effect> globalEffects(const Function &function) {
  std::vector<Effect> effects;
  for (const Effect &effect : function.effects)
    if (effect.kind != Kind::LaneExchange && effect.kind != Kind::SharedLoad &&
        effect.kind != Kind::SharedStore)
      effects.push_back(effect);
  return effects;
}

py::tuple traceAt(const Summary &summary, size_t index) {
  py::list places;
  for (const auto &[file, line, column] : summary.traces.at(index))
    places.append(py::make_tuple(decode(file), line, column));
  return places;
}

} // namespace

PYBIND11_MODULE(_analysis, module) {
  py::native_enum<Kind>(module, "Kind", "enum.Enum")
      .value("BARRIER", Kind::Barrier)
      .value("LANE_EXCHANGE", Kind::LaneExchange)
      .value("SHARED_LOAD", Kind::SharedLoad)
      .value("SHARED_STORE", Kind::SharedStore)
      .value("LOAD", Kind::Load)
      .value("STORE", Kind::Store)
      .value("ATOMIC", Kind::Atomic)
      .value("FENCE", Kind::Fence)
      .value("CALL", Kind::Call)
      .finalize();
  // The usual conversion calls the enum's constructor, which takes longer than most rules do.
  py::tuple kinds(module.attr("Kind"));
  py::class_<Effect>(module, "Effect")
      .def_property_readonly(
          "kind", [kinds](const Effect &self) -> py::object { return kinds[size_t(self.kind)]; })
      .def_readonly("block", &Effect::block)
      .def_readonly("trace", &Effect::trace)
      .def_readonly("is_fresh", &Effect::isFresh)
      .def_readonly("acquires", &Effect::acquires)
      .def_readonly("releases", &Effect::releases)
      .def_readonly("is_swap", &Effect::isSwap)
      .def_readonly("is_used", &Effect::isUsed)
      .def_readonly("in_other_waves", &Effect::inOtherWaves)
      .def_readonly("halves", &Effect::halves)
      .def_readonly("base", &Effect::base)
      .def_readonly("callee", &Effect::callee);
  py::class_<Block>(module, "Block")
      .def_readonly("successors", &Block::successors)
      .def_readonly("trace", &Block::trace)
      .def_readonly("is_divergent", &Block::isDivergent);
  py::class_<Loop>(module, "Loop")
      .def_readonly("blocks", &Loop::blocks)
      .def_readonly("entries", &Loop::entries)
      .def_readonly("steering", &Loop::steering)
      .def_readonly("trace", &Loop::trace)
      .def_readonly("gateway", &Loop::gateway)
      .def_readonly("is_endless", &Loop::isEndless)
      .def_readonly("makes_progress", &Loop::makesProgress);
  py::class_<Link>(module, "Link")
      .def_readonly("effect", &Link::effect)
      .def_readonly("block", &Link::block);
  py::class_<Function>(module, "Function")
      .def_property_readonly("name", [](const Function &self) { return decode(self.name); })
      .def_readonly("trace", &Function::trace)
      .def_readonly("is_kernel", &Function::isKernel)
      .def_readonly("has_barrier", &Function::hasBarrier)
      .def_readonly("acquires", &Function::acquires)
      .def_readonly("releases", &Function::releases)
      .def_readonly("blocks", &Function::blocks)
      .def_readonly("effects", &Function::effects)
      .def_property_readonly("global_effects", globalEffects)
      .def_readonly("loops", &Function::loops)
      .def_readonly("divergent_barriers", &Function::divergentBarriers)
      .def_readonly("scalar_loads", &Function::scalarLoads)
      .def_readonly("missing_results", &Function::missingResults);
  py::class_<Summary>(module, "Summary")
      .def_readonly("functions", &Summary::functions)
      .def_readonly("threads", &Summary::threads)
      .def("trace", traceAt);
  module.def("summarize", summarizeOrRaise, py::arg("text"), py::arg("wave_size"));
}
