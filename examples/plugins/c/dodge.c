// A Riposte strategy that shifts a fixed delay after an alarm, and never to either of its last two values.
#include <stdio.h>
#include <string.h>

#include "proto.h"

// The numbers in plugin.proto.
enum { PROTOCOL = 1, METHOD_OPEN = 1, METHOD_SCHEDULE = 3, KIND_STRATEGY = 2 };
enum { REQUEST_PROTOCOL = 1, REQUEST_METHOD = 2, REQUEST_SETTINGS = 3, REQUEST_RUNS = 5 };
enum { RESPONSE_ERROR = 1, RESPONSE_KIND = 2, RESPONSE_INFO = 3, RESPONSE_TIMETABLES = 6 };
enum { INFO_NAME = 1, INFO_VERSION = 2, INFO_DESCRIPTION = 3, INFO_EXAMPLE = 5 };
enum { RUN_SEED = 1, RUN_POOL = 2, RUN_LAST = 3, RUN_ALARMS = 4, RUN_UNTIL = 5 };
enum { SHIFT_TICK = 1, SHIFT_VALUE = 2, SHIFT_MEMORY = 3 };
enum { TIMETABLE_SHIFTS = 1 };

enum { NONE = -1 };

typedef struct {
  int64_t tick, value;
  int64_t previous; // The value before, or NONE. It travels in Shift.memory, so that a run can be resumed.
} shift;

typedef struct {
  uint64_t seed;
  int64_t pool, until;
  shift last;
} run;

// The strategy.

static uint64_t splitmix64(uint64_t state) {
  uint64_t z = state + 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static int64_t next_value(const run *r) {
  int64_t current = r->last.value, previous = r->last.previous;
  // So small a pool leaves nothing to draw from.
  if (r->pool <= 2) return r->pool == 2 ? 1 - current : 0;

  // Seeded anew for each shift, so that a resumed run draws the same. The remainder favours no value
  // by more than pool / 2^64.
  uint64_t bits = splitmix64(splitmix64(splitmix64(r->seed) ^ (uint64_t)r->last.tick));
  bool both = previous != NONE && previous != current;
  int64_t value = (int64_t)(bits % (uint64_t)(r->pool - (both ? 2 : 1)));

  // Step over the barred values, the lower first.
  if (!both) return value + (value >= current);
  value += value >= (current < previous ? current : previous);
  value += value >= (current < previous ? previous : current);
  return value;
}

// Moves the run on to the shift that an alarm causes, if it causes one.
static bool react(run *r, int64_t alarm, int delay) {
  // An alarm before the last shift was about a value that has been left.
  if (alarm < r->last.tick || alarm > r->until - delay) return false;
  r->last = (shift){.tick = alarm + delay, .value = next_value(r), .previous = r->last.value};
  return true;
}

// With one setting, a pattern can stand in for a JSON parser.
static bool parse_settings(pb_slice json, int *delay) {
  *delay = 1;
  if (json.size == 0) return true;
  char text[256] = {0};
  if (json.size >= sizeof text) return false;
  memcpy(text, json.data, json.size);

  int end = 0;
  sscanf(text, " { } %n", &end);
  if (end == 0) sscanf(text, " { \"delay\" : %9d } %n", delay, &end);
  // With no delay, a shift would depend on an alarm at its own tick.
  return (size_t)end == json.size && *delay >= 1;
}

// The messages.

static shift read_shift(pb_slice in) {
  shift s = {.previous = NONE};
  for (pb_field f; pb_next(&in, &f);) {
    if (f.number == SHIFT_TICK) s.tick = (int64_t)f.varint;
    if (f.number == SHIFT_VALUE) s.value = (int64_t)f.varint;
    if (f.number == SHIFT_MEMORY && f.bytes.size == sizeof s.previous) {
      memcpy(&s.previous, f.bytes.data, sizeof s.previous);
    }
  }
  return s;
}

static run read_run(pb_slice in) {
  run r = {.last.previous = NONE};
  for (pb_field f; pb_next(&in, &f);) {
    if (f.number == RUN_SEED) r.seed = f.varint;
    if (f.number == RUN_POOL) r.pool = (int64_t)f.varint;
    if (f.number == RUN_LAST) r.last = read_shift(f.bytes);
    if (f.number == RUN_UNTIL) r.until = (int64_t)f.varint;
  }
  return r;
}

static void put_shift(pb_buffer *out, const shift *s) {
  size_t start = pb_begin(out, TIMETABLE_SHIFTS);
  pb_put_varint(out, SHIFT_TICK, (uint64_t)s->tick);
  pb_put_varint(out, SHIFT_VALUE, (uint64_t)s->value);
  pb_put_bytes(out, SHIFT_MEMORY, &s->previous, sizeof s->previous);
  pb_end(out, start);
}

static void put_timetable(pb_buffer *out, pb_slice in, int delay) {
  // Fields come in any order, so the alarms wait for a second pass.
  run r = read_run(in);
  size_t start = pb_begin(out, RESPONSE_TIMETABLES);
  for (pb_field f; pb_next(&in, &f);) {
    if (f.number != RUN_ALARMS) continue;
    // Protobuf lets repeated numbers come singly or packed.
    if (!f.delimited && react(&r, (int64_t)f.varint, delay)) put_shift(out, &r.last);
    while (f.bytes.size > 0) {
      if (react(&r, (int64_t)pb_take_varint(&f.bytes), delay)) put_shift(out, &r.last);
    }
  }
  pb_end(out, start);
}

static void put_info(pb_buffer *out) {
  size_t start = pb_begin(out, RESPONSE_INFO);
  pb_put_string(out, INFO_NAME, "dodge");
  pb_put_string(out, INFO_VERSION, "1.0.0");
  pb_put_string(out, INFO_DESCRIPTION, "Shifts a fixed delay after an alarm, and never to its last two values.");
  pb_put_string(out, INFO_EXAMPLE, "{\"delay\": 3}");
  pb_end(out, start);
}

static void answer(pb_buffer *out, pb_slice request) {
  uint64_t protocol = 0, method = 0;
  pb_slice settings = {0}, in = request;
  for (pb_field f; pb_next(&in, &f);) {
    if (f.number == REQUEST_PROTOCOL) protocol = f.varint;
    if (f.number == REQUEST_METHOD) method = f.varint;
    if (f.number == REQUEST_SETTINGS) settings = f.bytes;
  }

  int delay;
  if (protocol != PROTOCOL) {
    pb_put_string(out, RESPONSE_ERROR, "only protocol 1 is supported");
  } else if (method == METHOD_OPEN) {
    pb_put_varint(out, RESPONSE_KIND, KIND_STRATEGY);
    put_info(out);
  } else if (method != METHOD_SCHEDULE) {
    pb_put_string(out, RESPONSE_ERROR, "a strategy answers only OPEN and SCHEDULE");
  } else if (!parse_settings(settings, &delay)) {
    pb_put_string(out, RESPONSE_ERROR, "the only setting is \"delay\", a whole number from 1 to 999999999");
  } else {
    // No traits: it has no period or rate, and does not draw from the whole pool.
    for (pb_field f; pb_next(&request, &f);) {
      if (f.number == REQUEST_RUNS) put_timetable(out, f.bytes, delay);
    }
  }
}

// The exports. The host frees nothing, so each reuses one buffer.

__attribute__((export_name("riposte_alloc"))) void *riposte_alloc(size_t size) {
  static pb_buffer request;
  request.size = 0;
  return pb_extend(&request, size);
}

__attribute__((export_name("riposte_call"))) uint64_t riposte_call(const uint8_t *data, size_t size) {
  static pb_buffer response;
  response.size = 0;
  answer(&response, (pb_slice){data, size});
  return (uint64_t)(uintptr_t)response.data << 32 | response.size;
}
