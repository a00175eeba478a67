#include "network/built_in.h"

// The assembler takes a file as it is. As an array in the source, it would take seconds to compile.
asm(R"(
  .macro costvol_embed task, path
  .pushsection .rodata
  .balign 64
  .global costvol_\task\()_begin, costvol_\task\()_end
  .hidden costvol_\task\()_begin, costvol_\task\()_end
costvol_\task\()_begin:
  .incbin "\path"
costvol_\task\()_end:
  .popsection
  .endm
)"
    "costvol_embed stereo, \"" COSTVOL_WEIGHTS
    "/stereo.weights\"\n"
    "costvol_embed flow, \"" COSTVOL_WEIGHTS "/flow.weights\"\n");

extern "C" const char costvol_stereo_begin[], costvol_stereo_end[];
extern "C" const char costvol_flow_begin[], costvol_flow_end[];

namespace costvol::network {

std::string_view built_in_weights(Task task) {
  if (task == Task::stereo) return {costvol_stereo_begin, costvol_stereo_end};
  return {costvol_flow_begin, costvol_flow_end};
}

}  // namespace costvol::network
