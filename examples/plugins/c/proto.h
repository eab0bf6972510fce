// Just enough of the protobuf wire format for a strategy: varints, bytes and nested messages.
// Malformed input and a lack of memory both trap, after which the host starts the module again.
#ifndef PROTO_H
#define PROTO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes that are still to be read. They belong to someone else.
typedef struct {
  const uint8_t *data;
  size_t size;
} pb_slice;

typedef struct {
  uint32_t number;
  bool delimited; // Whether it has bytes rather than a varint. The other is zero.
  uint64_t varint;
  pb_slice bytes;
} pb_field;

// Takes the next field off a message, or returns false at its end. Skips fields of fixed width.
bool pb_next(pb_slice *in, pb_field *field);
// Takes one element off a packed field.
uint64_t pb_take_varint(pb_slice *in);

// A buffer that grows. Zero is empty, and setting size to 0 reuses it.
typedef struct {
  uint8_t *data;
  size_t size, capacity;
} pb_buffer;

// Adds size bytes to the end, and returns them for the caller to fill.
void *pb_extend(pb_buffer *out, size_t size);

void pb_put_varint(pb_buffer *out, uint32_t number, uint64_t value);
void pb_put_bytes(pb_buffer *out, uint32_t number, const void *data, size_t size);
void pb_put_string(pb_buffer *out, uint32_t number, const char *text);

// What is put between these two is a nested message. pb_end takes what pb_begin returned.
size_t pb_begin(pb_buffer *out, uint32_t number);
void pb_end(pb_buffer *out, size_t start);

#endif
