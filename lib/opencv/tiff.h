// OpenCV misreads many kinds of TIFF without a word, so libtiff reads them all.
#pragma once

#include "costvol/array.h"
#include "io/source.h"

namespace costvol::opencv {

/// The first page, with its rows as they are stored. Throws FileError with the cause alone.
Array decode_tiff(io::Source& source);

}  // namespace costvol::opencv
