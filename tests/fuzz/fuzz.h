/* What the fuzz targets share: their entry point, reading an input, and stating what must hold. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/frame.h"
#include "engine/engine.h"

/* Each target defines this. libFuzzer calls it, or else replay.c does. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* Shows where they part, if they do. */
void require_same_text(const char *first_label, const char *first, const char *second_label,
                       const char *second);

/* What is left of an input. Past its end, every byte reads as 0. */
struct input {
    const uint8_t *data;
    size_t size;
};

uint8_t take_byte(struct input *input);
uint32_t take_number(struct input *input, unsigned bytes); /* most significant byte first */
struct input take_bytes(struct input *input, size_t at_most);

/* A frame in an input: its link type, the bytes cut off (2), the bytes held (2), and those. */
#define RAW_HEADER_SIZE 5
#define RAW_LINK_TYPES  9
extern const uint16_t raw_link_types[RAW_LINK_TYPES];

struct roce_frame take_frame(struct input *input);

/* One byte holds a step in time: a leap either way for the last few codes, else a delay. */
#define FIRST_LEAP 248
int64_t delay_of(uint8_t code);
int64_t time_after(int64_t now_ns, uint8_t code);

/* A copy in a block of exactly this size, so that ASan sees any byte read beyond it. */
uint8_t *exact_copy(const uint8_t *bytes, size_t size);

/* Shows a packet in every way that `dump` can, and checks the fields on the way. */
void show_packet(const struct roce_packet *packet, const struct roce_verdict *verdict);

#endif
