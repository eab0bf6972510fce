#include "proto.h"

#include <stdlib.h>
#include <string.h>

enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 };
enum { MAX_VARINT_SIZE = 10 };

static pb_slice take(pb_slice *in, uint64_t size) {
  if (size > in->size) abort();
  pb_slice taken = {in->data, (size_t)size};
  in->data += taken.size;
  in->size -= taken.size;
  return taken;
}

uint64_t pb_take_varint(pb_slice *in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    uint8_t byte = *take(in, 1).data;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  abort();
}

bool pb_next(pb_slice *in, pb_field *field) {
  while (in->size > 0) {
    uint64_t tag = pb_take_varint(in);
    *field = (pb_field){.number = (uint32_t)(tag >> 3)};
    switch (tag & 7) {
    case VARINT:
      field->varint = pb_take_varint(in);
      return true;
    case DELIMITED:
      field->delimited = true;
      field->bytes = take(in, pb_take_varint(in));
      return true;
    case FIXED64:
      take(in, 8);
      break;
    case FIXED32:
      take(in, 4);
      break;
    default:
      abort();
    }
  }
  return false;
}

void *pb_extend(pb_buffer *out, size_t size) {
  if (size > SIZE_MAX / 4 - out->size) abort();
  if (!out->data || out->size + size > out->capacity) {
    out->capacity = 2 * (out->size + size) + 64;
    out->data = realloc(out->data, out->capacity);
    if (!out->data) abort();
  }
  out->size += size;
  return out->data + out->size - size;
}

static void insert_varint(pb_buffer *out, size_t at, uint64_t value) {
  uint8_t bytes[MAX_VARINT_SIZE];
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) bytes[size++] = (uint8_t)(value | 0x80);
  bytes[size++] = (uint8_t)value;

  size_t after = out->size - at;
  pb_extend(out, size);
  memmove(out->data + at + size, out->data + at, after);
  memcpy(out->data + at, bytes, size);
}

void pb_put_varint(pb_buffer *out, uint32_t number, uint64_t value) {
  insert_varint(out, out->size, number << 3 | VARINT);
  insert_varint(out, out->size, value);
}

void pb_put_bytes(pb_buffer *out, uint32_t number, const void *data, size_t size) {
  size_t start = pb_begin(out, number);
  memcpy(pb_extend(out, size), data, size);
  pb_end(out, start);
}

void pb_put_string(pb_buffer *out, uint32_t number, const char *text) {
  pb_put_bytes(out, number, text, strlen(text));
}

size_t pb_begin(pb_buffer *out, uint32_t number) {
  insert_varint(out, out->size, number << 3 | DELIMITED);
  return out->size;
}

// The length goes before the message, but is known only after it.
void pb_end(pb_buffer *out, size_t start) { insert_varint(out, start, out->size - start); }
