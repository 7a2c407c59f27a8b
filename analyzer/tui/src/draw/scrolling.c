#include "draw/scrolling.h"

#include <stdarg.h>
#include <stdio.h>

#define READABLE_WIDTH 120

static size_t moved(size_t from, enum motion motion, size_t page, size_t last)
{
    size_t step = motion == MOTION_UP || motion == MOTION_DOWN ? 1 : ROCE_MAX(page, 1);
    if (motion == MOTION_FIRST || motion == MOTION_LAST)
        return motion == MOTION_FIRST ? 0 : last;
    if (motion == MOTION_UP || motion == MOTION_PAGE_UP)
        return from - ROCE_MIN(step, from);
    return ROCE_MIN(from + step, last);
}

static size_t last_top(const struct cursor *cursor)
{
    return cursor->count - ROCE_MIN(cursor->page, cursor->count);
}

void cursor_scroll(struct cursor *cursor, enum motion motion)
{
    cursor->top = moved(cursor->top, motion, cursor->page, last_top(cursor));
}

void cursor_move(struct cursor *cursor, enum motion motion)
{
    cursor->at = moved(cursor->at, motion, cursor->page, ROCE_MAX(cursor->count, 1) - 1);
    if (motion != MOTION_UP && motion != MOTION_DOWN)
        cursor_scroll(cursor, motion);
}

int cursor_fit(struct cursor *cursor, size_t count, int height)
{
    cursor->count = count;
    cursor->page = (size_t)ROCE_MAX(height, 1);
    cursor->at = ROCE_MIN(cursor->at, ROCE_MAX(count, 1) - 1);
    cursor->top = ROCE_MIN(cursor->top, ROCE_MIN(cursor->at, last_top(cursor)));
    if (cursor->at >= cursor->top + cursor->page)
        cursor->top = cursor->at - cursor->page + 1;
    return (int)ROCE_MIN(count - cursor->top, (size_t)ROCE_MAX(height, 0));
}

void cursor_draw(const struct cursor *cursor, struct area area)
{
    if (cursor->count > 0)
        draw_highlight(area, (int)(cursor->at - cursor->top), INK_SELECTED);
    draw_scrollbar(area, cursor->top, cursor->page, cursor->count);
}

struct sheet sheet_start(struct area area, struct cursor *cursor)
{
    cursor->page = (size_t)ROCE_MAX(area.height, 1);
    cursor->top = ROCE_MIN(cursor->top, last_top(cursor));
    area.width--;
    return (struct sheet){.area = area, .cursor = cursor};
}

void sheet_finish(const struct sheet *sheet)
{
    struct area area = sheet->area;
    area.width++;
    sheet->cursor->count = (size_t)sheet->lines;
    draw_scrollbar(area, sheet->cursor->top, sheet->cursor->page, sheet->cursor->count);
}

int sheet_line(struct sheet *sheet)
{
    return sheet->lines++ - (int)sheet->cursor->top;
}

/* In bytes, which are never fewer than the columns of valid text. */
static size_t line_length(const char *text, size_t room)
{
    if (strnlen(text, room + 1) <= room)
        return strlen(text);
    const char *space = memrchr(text, ' ', room + 1);
    return space && space > text ? (size_t)(space - text) : strcspn(text + 1, " ") + 1;
}

void sheet_paragraph(struct sheet *sheet, const char *label, int indent, enum ink ink,
                     const char *format, ...)
{
    char text[TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    int room = ROCE_MAX(ROCE_MIN(sheet->area.width - indent, READABLE_WIDTH), 1);
    for (const char *rest = text; *rest; label = "") {
        size_t length = line_length(rest, (size_t)room);
        int y = sheet_line(sheet);
        draw_text(sheet->area, 1, y, INK_LABEL, label);
        draw_format(sheet->area, indent, y, ink, "%.*s", (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
}

void draw_remark(struct area area, const char *text)
{
    struct cursor cursor = {0};
    take_top(&area, area.height > 4);
    struct sheet sheet = sheet_start(area, &cursor);
    sheet_paragraph(&sheet, "", 2, INK_FAINT, "%s", text);
}
