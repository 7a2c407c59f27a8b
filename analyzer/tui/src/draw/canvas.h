/*
 * Drawing, clipped to a rectangle. Any position and size will do, negative ones too, so screens
 * need no cases for tiny terminals. Any bytes will do as text: they are escaped here.
 */
#ifndef ROCE_TUI_CANVAS_H
#define ROCE_TUI_CANVAS_H

#include "base/macros.h"
#include "draw/theme.h"

#define TEXT_LIMIT 2048 /* bytes that one call draws */

struct area {
    int x;
    int y;
    int width;
    int height;
    const struct glyphs *glyphs;
    bool color;
};

enum align {
    ALIGN_LEFT,
    ALIGN_RIGHT,
    ALIGN_TAIL, /* on the left, but shortened at its start, as addresses and paths are best */
};

/* Each cuts a part off `area`, as much of it as there is, and returns the part. */
struct area take_top(struct area *area, int height);
struct area take_bottom(struct area *area, int height);
struct area take_left(struct area *area, int width);
struct area take_right(struct area *area, int width);

struct area area_row(struct area area, int y);

int text_width(struct area area, const char *text);

/* These return the column after what they drew. What reaches the edge ends in an ellipsis. */
int draw_text(struct area area, int x, int y, enum ink ink, const char *text);
int draw_format(struct area area, int x, int y, enum ink ink, const char *format, ...)
    ROCE_PRINTF(5, 6);
int draw_repeated(struct area area, int x, int y, int count, enum ink ink, const char *glyph);
int draw_cell(struct area area, int x, int y, int width, enum align align, enum ink ink,
              const char *text);

/* A column of a table with a narrow and a wide form. A width of 0 leaves it out of that form. */
struct fixed_column {
    const char *heading;
    int width;
    int wide_width;
    enum align align;
};

/* The part of a row that belongs to columns[index]. */
struct area column_area(struct area row, bool is_wide, const struct fixed_column *columns,
                        size_t index);
void draw_aligned(struct area cell, enum align align, enum ink ink, const char *text);

void draw_fill(struct area area, enum ink ink);

/* Gives what is already on a row another ink. */
void draw_highlight(struct area area, int y, enum ink ink);

/* A line across the top row with a title in it. Returns the column after the title. */
int draw_rule(struct area area, enum ink ink, const char *title);

/* Down the last column, if `shown` of `count` lines are not all of them. */
void draw_scrollbar(struct area area, size_t top, size_t shown, size_t count);

#endif
