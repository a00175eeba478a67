// The parts of the module, a file each.
#pragma once

#include <nanobind/nanobind.h>

namespace costvol::python {

namespace nb = nanobind;

/// For a function that touches no Python object.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

void bind_arrays(nb::module_& module);
void bind_context(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_matchers(nb::module_& module);
void bind_geometry(nb::module_& module);
void bind_motion(nb::module_& module);
void bind_queues(nb::module_& module);
void bind_files(nb::module_& module);
void bind_datasets(nb::module_& module);

}  // namespace costvol::python
