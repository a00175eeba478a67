#include "kernels/stereo/border.h"

namespace costvol::stereo {

void extend_to_border(const Cpu& cpu, const BorderArgs& args) {
  cpu.for_rows(args.size.height, [&](int y) {
    Disparity* const row = args.disparity.row(y);
    int first = 0;
    int last = args.size.width - 1;
    while (first <= last && row[first] == kNoDisparity) ++first;
    while (first <= last && row[last] == kNoDisparity) --last;
    if (first <= last) extend_row(row, args.size.width, first, last);
  });
}

}  // namespace costvol::stereo
