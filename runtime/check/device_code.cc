#include "runtime/check/device_code.h"

#include <algorithm>

#include "runtime/check/accesses.h"

namespace clweave::check {
namespace {

// Every name at file scope has the reserved prefix. The user's macros have all been expanded.
constexpr const char* kShared = R"(
#define CLWEAVE_INLINE __attribute__((always_inline))
enum { clweave_global, clweave_constant, clweave_image, clweave_any_space };
enum { clweave_bad_write, clweave_bad_read, clweave_early_read, clweave_unwritten };
typedef struct {
  long offset, bytes, allows, space, element_size, first, row_bytes, rows, pitch;
  long item_bytes, item_pitch, marks, mark_shift, image_width, image_height;
} clweave_row_t;
typedef struct { long range[3], global_size[3], mark, allows_elsewhere; clweave_row_t rows[CLWEAVE_ROWS]; } clweave_table_t;
#define CLWEAVE_PARAMETERS __global const clweave_table_t* restrict clweave_table, \
  __global uchar* clweave_notes, __global uchar* clweave_marks

CLWEAVE_INLINE void clweave_note(__global uchar* notes, int row, int fault, long element) {
  volatile __global int* lowest = (__global int*)(notes + CLWEAVE_SINK_BYTES) + 4 * row + fault;
  const int value = (int)clamp(element, (long)INT_MIN, (long)INT_MAX - 1);
  if (value < *lowest) atomic_min(lowest, value);
}

CLWEAVE_INLINE bool clweave_any_written(__global const clweave_row_t* row, uchar mark,
                                        volatile __global uchar* marks, long from, long to) {
  for (long at = (from - row->first) >> row->mark_shift; at <= (to - 1 - row->first) >> row->mark_shift; ++at) {
    if (marks[row->marks + at] == mark) return true;
  }
  return false;
}
)";

constexpr const char* kScan = R"(
__kernel void clweave_scan(CLWEAVE_PARAMETERS, int index) {
  __global const clweave_row_t* row = (__global const clweave_row_t*)clweave_table->rows + index;
  const long within = get_global_id(0) * row->element_size;
  const long at = row->first + get_global_id(1) * row->pitch + within;
  if (within < row->row_bytes &&
      !clweave_any_written(row, clweave_table->mark, clweave_marks, at, at + row->element_size)) {
    clweave_note(clweave_notes, index, clweave_unwritten, at / row->element_size);
  }
}
)";

// What an argument allows in one run of bytes is tested inline. All else goes to `clweave_judge`.
constexpr const char* kChecks = R"(
typedef struct { size_t of[CLWEAVE_ROWS]; } clweave_bases_t;
typedef struct { size_t low, readable, writable; __global uchar* marks; size_t marks_low; uint shift; } clweave_run_t;
typedef struct {
  __global const clweave_table_t* table;
  __global uchar* notes;
  __global uchar* marks;
  uchar mark;
  long2 item;
  uint strays;
  clweave_bases_t bases;
  clweave_run_t runs[CLWEAVE_ROWS];
} clweave_state_t;
#define CLWEAVE_STATE __private clweave_state_t* clweave_state
#define CLWEAVE_BEGIN clweave_state_t clweave_own_state; CLWEAVE_STATE = &clweave_own_state; \
  clweave_state->table = clweave_table; clweave_state->notes = clweave_notes; \
  clweave_state->marks = clweave_marks; clweave_state->mark = clweave_table->mark; \
  clweave_state->item = clweave_place_in(clweave_table->range); clweave_state->strays = 0;
// A search that has run off the end would find nothing in the sink, for ever.
#define CLWEAVE_MAY_LOOP (clweave_state->strays < 1000)
// For a launch that has been padded without the kernel's knowledge.
#define CLWEAVE_SKIP_PADDING if (clweave_place_in(clweave_table->global_size).x < 0) return;
CLWEAVE_INLINE size_t clweave_get_global_size(CLWEAVE_STATE, uint axis) {
  return axis < 3 ? clweave_state->table->global_size[axis] : 1;
}

// This item's column and row, or -1 beyond the range. PoCL inlines whatever asks for an id, so the
// functions below are given the answer.
CLWEAVE_INLINE long2 clweave_place_in(__global const long* range) {
  const long x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  const long z = get_global_id(2) - get_global_offset(2);
  return (long2)(x < range[0] && y < range[1] && z < range[2] ? x : -1, y + range[1] * z);
}

// The first byte and the length of the first run that the item may touch.
CLWEAVE_INLINE long2 clweave_own_bytes(__global const clweave_table_t* table, int index, long2 item) {
  __global const clweave_row_t* row = &table->rows[index];
  if (row->item_bytes == 0) return (long2)(row->first, row->row_bytes);
  const long pitch = row->item_pitch != 0 ? row->item_pitch : table->range[0] * row->item_bytes;
  const long first = item.x * row->item_bytes + pitch * item.y;
  const long room = item.x < 0 ? 0 : min(pitch - item.x * row->item_bytes, row->bytes - first);
  return (long2)(first, clamp(room, 0L, row->item_bytes));
}

CLWEAVE_INLINE void clweave_bind(CLWEAVE_STATE, int index, size_t base) {
  __global const clweave_row_t* row = &clweave_state->table->rows[index];
  __private clweave_run_t* run = &clweave_state->runs[index];
  const long2 own = clweave_own_bytes(clweave_state->table, index, clweave_state->item);
  clweave_state->bases.of[index] = base;
  run->low = base + own.x;
  run->readable = (row->allows & CLWEAVE_READ) && row->marks < 0 ? own.y : 0;
  run->writable = (row->allows & CLWEAVE_WRITE) ? own.y : 0;
  run->marks = row->marks < 0 ? 0 : clweave_state->marks + row->marks;
  run->marks_low = base + row->first;
  run->shift = row->mark_shift;
}

// The first byte that the row does not allow, with the fault. The fault is -1 if there is none.
long2 clweave_fault(__global const clweave_table_t* table, __global uchar* marks, int index,
                           long2 item, long at, long size, int how) {
  __global const clweave_row_t* row = &table->rows[index];
  const int fault = (how & CLWEAVE_WRITE) ? clweave_bad_write : clweave_bad_read;
  long2 own = clweave_own_bytes(table, index, item);
  if (row->rows > 1) {
    const long inside = (how & CLWEAVE_MEMBER) ? at + size - 1 : at;
    own.x += clamp((inside - own.x) / row->pitch, 0L, row->rows - 1) * row->pitch;
  }
  const long from = max(at, own.x), to = min(at + size, own.x + own.y);
  if ((how & ~CLWEAVE_MEMBER & ~row->allows) != 0 || from >= to) return (long2)(at, fault);
  if (!(how & CLWEAVE_MEMBER) && to - from != size) return (long2)(from > at ? at : to, fault);
  if (row->marks < 0) return (long2)(0, -1);
  const bool is_early = (how & CLWEAVE_READ) && !clweave_any_written(row, table->mark, marks, from, to);
  for (long byte = from; (how & CLWEAVE_WRITE) && byte < to; byte += 1L << row->mark_shift) {
    marks[row->marks + ((byte - row->first) >> row->mark_shift)] = table->mark;
  }
  return (long2)(from, is_early ? clweave_early_read : -1);
}

// Notes a fault against the given argument, or else the nearest. Returns whether the access may
// take place. Within the argument it does even then, or a loop that waits for it would never end.
__attribute__((noinline)) bool clweave_judge(
    __global const clweave_table_t* table, __global uchar* notes, __global uchar* marks,
    clweave_bases_t bases, long2 item, size_t address, size_t size, int how, int space, int given) {
  ulong nearest = ULONG_MAX;
  long2 worst = 0;
  int culprit = -1;
  for (int index = max(given, 0); index < (given < 0 ? CLWEAVE_USED_ROWS : given + 1); ++index) {
    __global const clweave_row_t* row = &table->rows[index];
    if (given < 0 && row->space != (space == clweave_any_space ? clweave_global : space)) continue;
    const long at = (ptrdiff_t)(address - bases.of[index]);
    const long2 fault = clweave_fault(table, marks, index, item, at, size, how);
    if (fault.y < 0) return true;
    const ulong distance = at < 0 ? -at : max(at - row->bytes + 1, 0L);
    const ulong rank = distance != 0 ? distance + 1 : (how & ~CLWEAVE_MEMBER & ~row->allows) != 0;
    if (rank < nearest) nearest = rank, worst = fault, culprit = index;
  }
  const bool may_be_elsewhere =
      space == clweave_constant ? CLWEAVE_HAS_CONSTANT_DATA
                                : space == clweave_any_space || (how & ~CLWEAVE_MEMBER & ~table->allows_elsewhere) == 0;
  if (culprit < 0 || (given < 0 && nearest > 1 && may_be_elsewhere)) return true;
  __global const clweave_row_t* row = &table->rows[culprit];
  clweave_note(notes, culprit, worst.y,
               (worst.x < 0 ? worst.x - row->element_size + 1 : worst.x) / row->element_size);
  const long at = (ptrdiff_t)(address - bases.of[culprit]);
  return row->allows != 0 && at >= 0 && at + (long)size <= row->bytes;
}

CLWEAVE_INLINE bool clweave_fits(__private clweave_run_t* run, size_t address, size_t size, int how) {
  const size_t room = !(how & CLWEAVE_WRITE) ? run->readable
                      : (how & CLWEAVE_READ) ? min(run->readable, run->writable) : run->writable;
  return address - run->low < room && size <= room - (address - run->low);
}

CLWEAVE_INLINE bool clweave_allows(CLWEAVE_STATE, size_t address, size_t size, int how, int space, int given) {
  if (how == 0) return true;
  clweave_run_t run = clweave_state->runs[given < 0 ? 0 : given];
  bool fits = (given >= 0 || CLWEAVE_USED_ROWS > 0) && clweave_fits(&run, address, size, how);
  if (given < 0) {
#pragma unroll
    for (int index = 1; index < CLWEAVE_USED_ROWS; ++index) {
      if (!fits) run = clweave_state->runs[index], fits = clweave_fits(&run, address, size, how);
    }
  }
  if (!fits) {
    fits = clweave_judge(clweave_state->table, clweave_state->notes, clweave_state->marks,
                         clweave_state->bases, clweave_state->item, address, size, how, space, given);
    clweave_state->strays += !fits;
    return fits;
  }
  if (how == CLWEAVE_WRITE || how == (CLWEAVE_WRITE | CLWEAVE_MEMBER)) {
    const size_t last = (address + size - 1 - run.marks_low) >> run.shift;
    for (size_t at = (address - run.marks_low) >> run.shift; run.marks && at <= last; ++at) {
      run.marks[at] = clweave_state->mark;
    }
  }
  return true;
}

#define CLWEAVE_SEE(space) CLWEAVE_INLINE __attribute__((overloadable)) space void* clweave_see( \
    CLWEAVE_STATE, const volatile space void* at, size_t size, int how, int given)
__constant ulong16 clweave_zeros[2] = {(ulong16)(0), (ulong16)(0)};
CLWEAVE_SEE(__constant) {
  const bool passes = clweave_allows(clweave_state, (size_t)at, size, how, clweave_constant, given);
  return passes || size > sizeof clweave_zeros ? (__constant void*)at : (__constant void*)clweave_zeros;
}
// Private, or generic where the compiler has that. No macro tells which: NVIDIA's sets none.
CLWEAVE_SEE() {
  const bool passes = __builtin_types_compatible_p(int*, __private int*) ||
                      clweave_allows(clweave_state, (size_t)at, size, how, clweave_any_space, given);
  return passes || size > CLWEAVE_SINK_BYTES ? (void*)at : (void*)(size_t)clweave_state->notes;
}
CLWEAVE_SEE(__local) { return (__local void*)at; }
CLWEAVE_SEE(__global) {
  const bool passes = clweave_allows(clweave_state, (size_t)at, size, how, clweave_global, given);
  return passes || size > CLWEAVE_SINK_BYTES ? (__global void*)at : (__global void*)clweave_state->notes;
}
#define clweave_at(pointer, index, count, how, given) \
  ((__typeof__(pointer + 0))clweave_see(clweave_state, pointer + index, count * sizeof *pointer, how, given))
// To name an array touches nothing.
#define clweave_unless_array(value, how) \
  (__builtin_types_compatible_p(__typeof__(value), __typeof__((0, value))) ? how : 0)

CLWEAVE_INLINE __attribute__((overloadable)) int4 clweave_pixel(CLWEAVE_STATE, int4 at, int given) {
  if (given < 0) return at;
  __global const clweave_row_t* row = &clweave_state->table->rows[given];
  const bool is_in_plane = at.x >= 0 && at.x < row->image_width && at.y >= 0 && at.y < row->image_height;
  const long byte = (at.x + row->image_width * (at.y + row->image_height * at.z)) * row->element_size;
  const bool passes = clweave_allows(clweave_state, is_in_plane ? byte : row->bytes, row->element_size,
                                     CLWEAVE_WRITE, clweave_image, given);
  return passes ? at : (int4)(0);
}
CLWEAVE_INLINE __attribute__((overloadable)) int2 clweave_pixel(CLWEAVE_STATE, int2 at, int given) {
  return clweave_pixel(clweave_state, (int4)(at, 0, 0), given).xy;
}
)";

std::string constants(std::size_t rows, bool has_constant_data) {
  std::string text;
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::size_t>>{
           {"USED_ROWS", rows},
           {"ROWS", std::max<std::size_t>(rows, 1)},
           {"HAS_CONSTANT_DATA", has_constant_data},
           {"SINK_BYTES", kSinkBytes},
           {"READ", kRead},
           {"WRITE", kWrite},
           {"MEMBER", kMember}}) {
    text.append("#define CLWEAVE_").append(name).append(" ").append(std::to_string(value)) += '\n';
  }
  return text;
}

}  // namespace

std::string checks_text(std::size_t rows, bool has_constant_data) {
  return constants(rows, has_constant_data) + kShared + kChecks;
}

std::string scan_text() { return constants(1, false) + kShared + kScan; }

}  // namespace clweave::check
