#include "bindings/Bindings.h"
#include "bindings/Result.h"
#include "machine/Occupancy.h"
#include "races/Detector.h"
#include "reader/Reader.h"

namespace executor {
namespace {

using namespace py::literals;

u64 toCount(const py::handle &value, const char *what) {
  py::object index = py::reinterpret_steal<py::object>(PyNumber_Index(value.ptr()));
  u64 count = index ? PyLong_AsUnsignedLongLong(index.ptr()) : 0;
  if (!PyErr_Occurred())
    return count;
  PyErr_Clear();
  throw py::value_error(std::string(what) + " must be a whole number from 0 to 2**64 - 1");
}

std::optional<Chip> chipNamed(std::string_view name) {
  py::object chip =
      py::module_::import("triton_hcu_fix._support.chips").attr("named")(toText(std::string(name)));
  auto model = chip.attr("runs_as").cast<std::optional<std::string>>();
  if (!model)
    return std::nullopt;
  return *model == "gfx942" ? Chip::Gfx942 : Chip::Gfx90a;
}

struct InstructionInfo {
  Origin origin;
  std::vector<Location> source;
};

InstructionInfo describe(const Program &program, size_t pc) {
  return {program.origins.at(pc), program.sourceOf(pc)};
}

CheckedResult launch(const Program &program, const py::bytes &arguments,
                     const std::vector<std::tuple<u64, u64, bool>> &buffers,
                     const std::array<py::object, 3> &grid, const py::object &ldsSize, u64 ldsLimit,
                     const py::object &seed, bool noise, const py::object &resident,
                     const py::object &stepLimit, bool strictRelease, bool races, u64 raceMemory,
                     const py::object &print, const py::object &progress) {
  Launch launch;
  launch.arguments = arguments;
  for (auto [address, size, isWritable] : buffers)
    launch.buffers.push_back({address, size, reinterpret_cast<u8 *>(address), isWritable});
  for (size_t axis = 0; axis < 3; ++axis)
    launch.grid[axis] = toCount(grid[axis], "each extent of the grid");
  launch.ldsSize = toCount(ldsSize, "the LDS size");
  launch.ldsLimit = ldsLimit;
  launch.seed = toCount(seed, "the seed");
  launch.noise = noise;
  launch.isReleaseStrict = strictRelease;
  if (!resident.is_none())
    launch.resident = toCount(resident, "the number of resident workgroups");
  launch.stepLimit = toCount(stepLimit, "the step limit");
  launch.progress = [&](u64 steps, u64 finished) {
    py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals())
      throw py::error_already_set();
    if (!progress.is_none())
      progress(steps, finished);
  };
  if (!print.is_none())
    launch.print = [&](const std::string &message) {
      py::gil_scoped_acquire gil;
      print(py::bytes(message));
    };
  py::gil_scoped_release noGil;
  if (!races)
    return {run(program, launch)};
  auto detector =
      makeDetector(program, launch.grid[0] * launch.grid[1] * launch.grid[2], raceMemory);
  launch.observer = detector.get();
  return {run(program, launch), detector->race, detector->peakBytes};
}

} // namespace

void bindProgram(py::module_ &module) {
  py::class_<Argument>(module, "Argument", py::is_final())
      .def_readonly("offset", &Argument::offset)
      .def_readonly("size", &Argument::size);
  py::class_<Location>(module, "Location", py::is_final())
      .def_property_readonly("file", [](const Location &l) { return toText(*l.file); })
      .def_readonly("line", &Location::line);
  using Info = const InstructionInfo &;
  py::class_<InstructionInfo>(module, "Instruction", py::is_final())
      .def_property_readonly("opcode", [](Info i) { return i.origin.name; })
      .def_property_readonly("text", [](Info i) { return toText(i.origin.text); })
      .def_property_readonly("assembly_line", [](Info i) { return i.origin.assemblyLine; })
      .def_property_readonly("source", [](Info i) { return i.source; });

  using P = const Program &;
  py::class_<Program>(module, "Program", py::is_final())
      .def(py::init([](const py::str &assembly) {
             return readAssembly(assembly.attr("encode")("utf-8", "replace").cast<std::string>(),
                                 chipNamed);
           }),
           "assembly"_a)
      .def_property_readonly("name", [](P p) { return toText(p.name); })
      .def_property_readonly("arguments",
                             [](P p) {
                               std::vector<Argument> arguments;
                               for (const Argument &argument : p.metadata.arguments)
                                 if (!argument.isHidden())
                                   arguments.push_back(argument);
                               return arguments;
                             })
      .def_property_readonly("argument_size", [](P p) { return p.metadata.explicitSize(); })
      .def_property_readonly("instructions",
                             [](P p) {
                               py::list instructions;
                               for (size_t pc = 0; pc < p.origins.size(); ++pc)
                                 instructions.append(describe(p, pc));
                               return instructions;
                             })
      .def_property_readonly("vgpr_count", [](P p) { return p.metadata.vgprCount; })
      .def("workgroups_that_fit", workgroupsThatFit, "lds_size"_a, "lds_limit"_a = kDefaultLdsLimit)
      .def("launch", launch, "arguments"_a, "buffers"_a, "grid"_a, "lds_size"_a = 0, py::kw_only(),
           "lds_limit"_a = kDefaultLdsLimit, "seed"_a = 0, "noise"_a = false,
           "resident"_a = py::none(), "step_limit"_a = kDefaultStepLimit,
           "strict_release"_a = false, "races"_a = false, "race_memory"_a = kMaxDetectorBytes,
           "print"_a = py::none(), "progress"_a = py::none());
}

} // namespace executor
