#include "training/native/render.h"

namespace costvol::training {

void render(const Cpu& cpu, const RenderArgs& args) {
  cpu.for_rows(2 * args.size.height, [&](int y) {
    for (int x = 0; x < args.size.width; ++x) render_pixel(args, x, y);
  });
}

}  // namespace costvol::training
