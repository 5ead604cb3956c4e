#include "reader/Listing.h"

#include "bindings/Bindings.h"

namespace executor {
namespace {

constexpr const char *kLossless = "surrogateescape";

struct BlockView {
  py::str label, comment;
  py::list successors, instructions;
};

/// Plain Python values, made once: an audit reads each of them many times.
struct ListingView {
  py::str target;
  py::list kernels, blocks;
  py::dict descriptor;
  bool hasMetadata;
};

std::vector<py::tuple> sourcesOf(const Listing &listing) {
  std::unordered_map<const std::string *, py::object> paths;
  std::vector<py::tuple> sources;
  for (const std::vector<Location> &chain : listing.sources) {
    py::tuple &places = sources.emplace_back(chain.size());
    for (size_t i = 0; i < chain.size(); ++i) {
      py::object &path = paths[chain[i].file.get()];
      if (!path)
        path = toText(*chain[i].file, kLossless);
      places[i] = py::make_tuple(path, chain[i].line, chain[i].column);
    }
  }
  return sources;
}

ListingView view(const py::str &assembly) {
  auto text = assembly.attr("encode")("utf-8", kLossless).cast<std::string>();
  Listing listing = readListing(text, true);
  ListingView result = {toText(listing.target.text), py::list(), py::list(), py::dict(),
                        listing.hasMetadata};
  for (Text kernel : listing.kernels)
    result.kernels.append(toText(kernel, kLossless));
  for (const auto &[name, value] : listing.descriptor)
    result.descriptor[toText(name)] = value;
  std::vector<py::tuple> sources = sourcesOf(listing);
  std::vector<std::vector<u32>> successors = listing.successors();
  for (size_t index = 0; index < listing.blocks.size(); ++index) {
    const Listing::Block &block = listing.blocks[index];
    py::list instructions;
    for (u32 pc = block.start; pc < listing.endOf(index); ++pc) {
      const Origin &origin = listing.origins[pc];
      Text operands = origin.text;
      Text mnemonic = takeUntil(operands, operands == kWaveBarrier ? "" : " \t");
      instructions.append(py::make_tuple(toText(mnemonic), toText(trim(operands)),
                                         origin.assemblyLine, sources[origin.source]));
    }
    result.blocks.append(BlockView{toText(block.label), toText(block.comment),
                                   py::cast(successors[index]), instructions});
  }
  return result;
}

} // namespace

void bindListing(py::module_ &module) {
  py::class_<BlockView>(module, "Block", py::is_final())
      .def_readonly("label", &BlockView::label)
      .def_readonly("comment", &BlockView::comment)
      .def_readonly("successors", &BlockView::successors)
      .def_readonly("instructions", &BlockView::instructions);
  py::class_<ListingView>(module, "Listing", py::is_final())
      .def(py::init(&view), py::arg("assembly"))
      .def_readonly("target", &ListingView::target)
      .def_readonly("kernels", &ListingView::kernels)
      .def_readonly("descriptor", &ListingView::descriptor)
      .def_readonly("has_metadata", &ListingView::hasMetadata)
      .def_readonly("blocks", &ListingView::blocks);
}

} // namespace executor
