#include "bindings/Result.h"

#include "bindings/Bindings.h"

namespace executor {
namespace {

void bindRace(py::module_ &module) {
  static constexpr const char *kUses[] = {"load",   "scalar load", "load",  "atomic",
                                          "atomic", "store",       "store", "store"};
  static constexpr const char *kGaps[] = {
      "everything",        "barrier",    "wait before barrier",   "barrier before release",
      "release",           "write-back", "barrier after acquire", "acquire",
      "scalar invalidate", "lanes"};
  py::class_<Race::Party>(module, "RacingAccess", py::is_final())
      .def_readonly("workgroup", &Race::Party::workgroup)
      .def_readonly("wave", &Race::Party::wave)
      .def_readonly("pc", &Race::Party::pc)
      .def_property_readonly("use", [](const Race::Party &p) { return kUses[int(p.use)]; });
  py::class_<Race>(module, "Race", py::is_final())
      .def_readonly("earlier", &Race::earlier)
      .def_readonly("later", &Race::later)
      .def_readonly("address", &Race::address)
      .def_readonly("is_in_lds", &Race::isInLds)
      .def_property_readonly("gap", [](const Race &r) { return kGaps[int(r.gap)]; })
      .def_readonly("gap_pc", &Race::gapPc);
}

} // namespace

void bindResult(py::module_ &module) {
  bindRace(module);
  py::class_<PollCount>(module, "Poll", py::is_final())
      .def_readonly("pc", &PollCount::pc)
      .def_readonly("address", &PollCount::address)
      .def_readonly("count", &PollCount::count)
      .def_property_readonly("seen", [](const PollCount &p) {
        return py::bytes(reinterpret_cast<const char *>(&p.seen), p.size);
      });
  py::class_<WaveStanding>(module, "Wave", py::is_final())
      .def_property_readonly("workgroup",
                             [](const WaveStanding &w) { return std::tuple_cat(w.workgroup); })
      .def_readonly("index", &WaveStanding::index)
      .def_readonly("state", &WaveStanding::state)
      .def_readonly("pc", &WaveStanding::pc)
      .def_readonly("active", &WaveStanding::active)
      .def_readonly("masked", &WaveStanding::masked)
      .def_readonly("polls", &WaveStanding::polls)
      .def_property_readonly("reads", [](const WaveStanding &w) {
        py::dict reads;
        for (const Reading &reading : w.readings)
          for (const Reading::Lane &lane : reading.lanes)
            reads[py::int_(lane.address)] =
                py::bytes(reinterpret_cast<const char *>(lane.bytes.data()), reading.size);
        return reads;
      });
  py::class_<Counters>(module, "Counters", py::is_final())
      .def_readonly("instructions", &Counters::instructions)
      .def_readonly("barriers", &Counters::barriers)
      .def_readonly("divergent_barriers", &Counters::divergentBarriers)
      .def_readonly("loads", &Counters::loads)
      .def_readonly("stores", &Counters::stores)
      .def_readonly("atomics", &Counters::atomics)
      .def_readonly("atomic_lanes", &Counters::atomicLanes)
      .def_readonly("lds", &Counters::lds)
      .def_readonly("cache_controls", &Counters::cacheControls);
  static constexpr const char *kOutcomes[] = {"ok",    "deadlock",    "timeout",
                                              "fault", "unsupported", "race"};
  py::class_<CheckedResult>(module, "Result", py::is_final())
      .def_property_readonly("outcome",
                             [](const CheckedResult &r) { return kOutcomes[int(r.outcome)]; })
      .def_readonly("message", &Result::message)
      .def_readonly("address", &Result::address)
      .def_readonly("race", &CheckedResult::race)
      .def_readonly("race_bytes", &CheckedResult::raceBytes)
      .def_readonly("schedule", &Result::schedule)
      .def_readonly("waves", &Result::waves)
      .def_readonly("unstarted", &Result::unstarted)
      .def_readonly("counters", &Result::counters)
      .def_readonly("executions", &Result::executions);
}

} // namespace executor
