#include "opencv/tiff.h"

namespace costvol::opencv {

Array decode_tiff(io::Source& /*source*/) {
  fail<FileError>("its format is TIFF, and this costvol was built without libtiff");
}

}  // namespace costvol::opencv
