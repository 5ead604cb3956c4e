// The module `triton_hcu_fix._executor`. Its `.pyi` is the documentation.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string_view>

namespace executor {

namespace py = pybind11;

/// Paths and assembly text need not be valid UTF-8.
inline py::str toText(std::string_view bytes, const char *errors = "replace") {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(bytes.empty() ? "" : bytes.data(), py::ssize_t(bytes.size()), errors));
}

void bindListing(py::module_ &module);
void bindProgram(py::module_ &module);
void bindResult(py::module_ &module);

} // namespace executor
