/* Lists with a selected line, and sheets of text, that are longer than their area. */
#ifndef ROCE_TUI_SCROLLING_H
#define ROCE_TUI_SCROLLING_H

#include "draw/canvas.h"

enum motion {
    MOTION_UP,
    MOTION_DOWN,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_FIRST,
    MOTION_LAST,
};

/* All zeros is at the start. */
struct cursor {
    size_t at; /* a sheet has no selection, and leaves this alone */
    size_t top;
    size_t count; /* these two are as last drawn */
    size_t page;
};

void cursor_move(struct cursor *cursor, enum motion motion);
void cursor_scroll(struct cursor *cursor, enum motion motion); /* of a sheet */

/* Brings the selection into a list of `count` lines, and into view. Returns how many show. */
int cursor_fit(struct cursor *cursor, size_t count, int height);

/* Highlights the selection, and adds the scrollbar. */
void cursor_draw(const struct cursor *cursor, struct area area);

/* A sheet is written in full each time, and the part that is in view is drawn. */
struct sheet {
    struct area area; /* less the scrollbar's column */
    struct cursor *cursor;
    int lines;
};

struct sheet sheet_start(struct area area, struct cursor *cursor);
void sheet_finish(const struct sheet *sheet);

/* Adds a line, and returns its row in the area, which may lie outside. */
int sheet_line(struct sheet *sheet);

/* Wraps at spaces, from the column `indent`. `label` goes left of that, and may be "". */
void sheet_paragraph(struct sheet *sheet, const char *label, int indent, enum ink ink,
                     const char *format, ...) ROCE_PRINTF(5, 6);

/* What stands in for an empty screen. */
void draw_remark(struct area area, const char *text);

#endif
