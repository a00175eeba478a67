#include "context.h"

#include <utility>

#include "parts.h"

namespace costvol::python {
namespace {

int number_of(const Context& context) {
  return context.device().is_cuda() ? context.device().index : -1;
}

CudaStream stream_at(std::uintptr_t address) {
  return reinterpret_cast<CudaStream>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Operators run without the GIL, so whatever touches Python takes it first.
std::shared_ptr<PyObject> shared(nb::object object) {
  return {object.release().ptr(), [](PyObject* unused) {
            const nb::gil_scoped_acquire gil;
            Py_DECREF(unused);
          }};
}

// `empty(bytes)` gives a PyTorch storage, whose allocator knows of streams and of graph capture.
class TorchAllocator final : public Allocator {
 public:
  explicit TorchAllocator(nb::callable empty) : empty_(shared(std::move(empty))) {}

  std::shared_ptr<void> allocate(Device /*device*/, std::int64_t bytes,
                                 CudaStream /*stream*/) override {
    const nb::gil_scoped_acquire gil;
    nb::object storage = nb::handle(empty_.get())(bytes);
    void* const memory = PyLong_AsVoidPtr(storage.attr("data_ptr")().ptr());
    return {shared(std::move(storage)), memory};
  }

 private:
  std::shared_ptr<PyObject> empty_;
};

}  // namespace

void bind_context(nb::module_& module) {
  nb::class_<Worker>(module, "Worker")
      .def(nb::init<int, int>(), WithoutGil())
      .def_prop_ro("device", [](const Worker& worker) { return number_of(worker.context()); })
      .def_prop_ro("stream",
                   [](const Worker& worker) {
                     return reinterpret_cast<std::uintptr_t>(worker.context().stream());
                   })
      .def("follow", [](const Worker& worker,
                        std::uintptr_t stream) { worker.context().follow(stream_at(stream)); })
      .def("lead", [](const Worker& worker,
                      std::uintptr_t stream) { worker.context().lead(stream_at(stream)); })
      .def(
          "synchronize", [](const Worker& worker) { worker.context().synchronize(); },
          WithoutGil());

  nb::class_<Context>(module, "Context")
      .def_static("cpu",
                  [](int threads, nb::callable empty) {
                    return Context::cpu(threads).with_allocator(
                        std::make_shared<TorchAllocator>(std::move(empty)));
                  })
      .def_static("cuda", [](int gpu, std::uintptr_t stream, nb::callable empty) {
        return Context::cuda(gpu, stream_at(stream))
            .with_allocator(std::make_shared<TorchAllocator>(std::move(empty)));
      });
}

}  // namespace costvol::python
