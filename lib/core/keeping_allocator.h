// The allocator that a Context has unless it is given another.
#pragma once

#include <memory>

#include "costvol/context.h"

namespace costvol {

/// Keeps memory that comes back, so that repeated calls ask the system for none.
std::shared_ptr<Allocator> make_keeping_allocator();

}  // namespace costvol
