// costvol._core: a thin layer over the library. The package beside it has the public functions.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "costvol/error.h"
#include "costvol/system.h"
#include "parts.h"

namespace costvol::python {
namespace {

template <class Failure>
void translate(nb::handle type) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Failure& error) {
          // A path in the message need not be UTF-8.
          const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
          PyErr_SetObject(static_cast<PyObject*>(python_type), message.ptr());
        }
      },
      type.inc_ref().ptr());
}

// Later translators are tried first.
void bind_errors() {
  const nb::module_ errors = nb::module_::import_("costvol._errors");
  translate<Error>(PyExc_ValueError);
  translate<OutOfMemory>(PyExc_MemoryError);
  translate<FileError>(errors.attr("FileError"));
  translate<DeviceError>(errors.attr("DeviceError"));
}

void bind_system(nb::module_& module) {
  module.def("version", version);
  module.def("cpu_target", cpu_target);
  module.def(
      "find_gpus",
      [] {
        const GpuSurvey survey = find_gpus();
        std::vector<std::string> names;
        names.reserve(survey.gpus.size());
        for (const GpuInfo& gpu : survey.gpus) names.push_back(gpu.name);
        return std::pair(names, survey.problems);
      },
      WithoutGil());
  module.def(
      "choose_gpu",
      [] {
        const GpuChoice choice = choose_gpu();
        return std::pair(choice.index.value_or(-1), choice.problems);
      },
      WithoutGil());
  module.attr("WITH_CUDA") = costvol::built_with_cuda();
}

}  // namespace
}  // namespace costvol::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature.
NB_MODULE(_core, module) {
  using namespace costvol::python;
  // PyTorch holds its operators, and so their contexts, past the interpreter's end.
  nb::set_leak_warnings(false);
  bind_errors();
  bind_system(module);
  bind_arrays(module);
  bind_context(module);
  bind_operators(module);
  bind_matchers(module);
  bind_geometry(module);
  bind_motion(module);
  bind_queues(module);
  bind_files(module);
  bind_datasets(module);
}
