#include "layer_peers.h"

#include <cstring>
#include <memory>

#include "core/message.h"
#include "costvol/array.h"

#if COSTVOL_WITH_ONEDNN
#include <dnnl.hpp>
#endif
#if COSTVOL_WITH_CUDNN
#include <cudnn.h>
#endif

namespace costvol::bench {

std::function<void()> make_onednn_layer([[maybe_unused]] Size size, [[maybe_unused]] int channels) {
#if COSTVOL_WITH_ONEDNN && DNNL_VERSION_MAJOR == 2
  using Type = dnnl::memory::data_type;
  const auto any_layout = [](const dnnl::memory::dims& shape, Type type) {
    return dnnl::memory::desc(shape, type, dnnl::memory::format_tag::any);
  };
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto image = any_layout({1, channels, size.height, size.width}, Type::u8);
  dnnl::post_ops relu;
  relu.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
  dnnl::primitive_attr rest;
  rest.set_output_scales(2, std::vector<float>(channels, 0.01F));
  rest.set_post_ops(relu);
  const dnnl::convolution_forward::primitive_desc plan(
      {dnnl::prop_kind::forward_inference,
       dnnl::algorithm::convolution_direct,
       image,
       any_layout({channels, channels, 3, 3}, Type::s8),
       any_layout({channels}, Type::s32),
       image,
       {1, 1},
       {1, 1},
       {1, 1}},
      rest, engine);
  const auto zeros = [&](const dnnl::memory::desc& layout) {
    dnnl::memory memory(layout, engine);
    std::memset(memory.get_data_handle(), 0, layout.get_size());
    return memory;
  };
  const std::unordered_map<int, dnnl::memory> operands{
      {DNNL_ARG_SRC, zeros(plan.src_desc())},
      {DNNL_ARG_WEIGHTS, zeros(plan.weights_desc())},
      {DNNL_ARG_BIAS, zeros(plan.bias_desc())},
      {DNNL_ARG_DST, zeros(plan.dst_desc())}};
  return
      [layer = dnnl::convolution_forward(plan), stream = dnnl::stream(engine), operands]() mutable {
        layer.execute(stream, operands);
        stream.wait();
      };
#else
  return {};
#endif
}

#if COSTVOL_WITH_CUDNN
namespace {

void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) fail<DeviceError>("cuDNN: ", cudnnGetErrorString(status));
}

template <class Object>
std::shared_ptr<Object> made(cudnnStatus_t (*create)(Object**), cudnnStatus_t (*destroy)(Object*)) {
  Object* object = nullptr;
  check(create(&object));
  return {object, destroy};
}

}  // namespace
#endif

std::function<void()> make_cudnn_layer([[maybe_unused]] const Context& context,
                                       [[maybe_unused]] Size size, [[maybe_unused]] int channels) {
#if COSTVOL_WITH_CUDNN
  const auto handle = made(cudnnCreate, cudnnDestroy);
  const auto image = made(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  const auto bias = made(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  const auto filter = made(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  const auto layer = made(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  const auto relu = made(cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor);
  check(cudnnSetStream(handle.get(), context.stream()));
  check(cudnnSetTensor4dDescriptor(image.get(), CUDNN_TENSOR_NHWC, CUDNN_DATA_INT8, 1, channels,
                                   size.height, size.width));
  check(cudnnSetTensor4dDescriptor(bias.get(), CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 1, channels, 1,
                                   1));
  check(cudnnSetFilter4dDescriptor(filter.get(), CUDNN_DATA_INT8, CUDNN_TENSOR_NHWC, channels,
                                   channels, 3, 3));
  check(cudnnSetConvolution2dDescriptor(layer.get(), 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                        CUDNN_DATA_INT32));
  check(cudnnSetConvolutionMathType(layer.get(), CUDNN_TENSOR_OP_MATH));
  check(
      cudnnSetActivationDescriptor(relu.get(), CUDNN_ACTIVATION_RELU, CUDNN_NOT_PROPAGATE_NAN, 0));

  // The input, the output, the weights, the biases and the workspace. Their values do not matter.
  constexpr std::int64_t kPart = 64 << 20;
  const Array memory(DType::uint8, {5, kPart}, context.device());
  return [=] {
    const auto part = [&](int index) {
      return static_cast<std::uint8_t*>(memory.data()) + index * kPart;
    };
    const float scale = 0.01F;
    const float no_skip = 0;
    check(cudnnConvolutionBiasActivationForward(
        handle.get(), &scale, image.get(), part(0), filter.get(), part(2), layer.get(),
        CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, part(4), kPart, &no_skip, image.get(),
        part(1), bias.get(), part(3), relu.get(), image.get(), part(1)));
  };
#else
  return {};
#endif
}

}  // namespace costvol::bench
