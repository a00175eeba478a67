// Argument checks that all entry points share. Each `name` reads like "stereo: left".
#pragma once

#include "costvol/context.h"
#include "costvol/view.h"

namespace costvol {

/// Whether the view is in host memory or on the context's own GPU.
bool is_reachable(const ConstView& view, const Context& context);
void require_reachable(const char* name, const ConstView& view, const Context& context);

void require_host(const char* name, const ConstView& view);

/// The view must be float32 (height, width).
void require_float_map(const char* name, const ConstView& view);

/// The view must be float32 (height, width, 2).
void require_flow_field(const char* name, const ConstView& view);

/// The view must be one of those two, in host memory.
void require_field(const char* name, const ConstView& field);

/// The view must be float32 (height, width, 3, 4 or 8).
void require_cloud(const char* name, const ConstView& view);

/// No two indices of an output may name the same element.
bool has_distinct_elements(const ConstView& output);
void require_distinct_elements(const char* name, const ConstView& output);

/// Whether the address ranges from the first to the last element meet.
bool spans_overlap(const ConstView& a, const ConstView& b);

/// Like `spans_overlap`, but false for two slices of one array that only interleave.
bool share_elements(const ConstView& a, const ConstView& b);

}  // namespace costvol
