/* Text from outside, such as file and interface names, made safe to show. */
#ifndef ROCE_REPORT_ESCAPE_H
#define ROCE_REPORT_ESCAPE_H

#include <stddef.h>

/* The most bytes that one byte can become. */
#define ROCE_ESCAPE_GROWTH 4

/*
 * Copies `text`, with \xNN for each byte of invalid UTF-8, and of a character that controls a
 * terminal or the direction of writing. What does not fit in `size` bytes is left off, between two
 * characters. Returns `to`.
 */
char *roce_escape(char *to, size_t size, const char *text);

/* The length of the first character of valid UTF-8, and the most columns that it can take. */
size_t roce_next_character(const char *text, size_t *columns);

#endif
