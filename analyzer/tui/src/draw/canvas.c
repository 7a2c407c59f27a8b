#include "draw/canvas.h"

#include <curses.h>
#include <stdarg.h>
#include <stdlib.h>
#include <wchar.h>

#include "report/escape.h"

/* Text as the terminal will get it. */
struct shaped {
    wchar_t characters[TEXT_LIMIT];
    int length;
    int width;
};

static int clamp(int value, int most)
{
    return ROCE_MAX(ROCE_MIN(value, most), 0);
}

struct area take_top(struct area *area, int height)
{
    struct area part = *area;
    part.height = clamp(height, area->height);
    area->y += part.height;
    area->height -= part.height;
    return part;
}

struct area take_bottom(struct area *area, int height)
{
    struct area part = *area;
    *area = take_top(&part, area->height - clamp(height, area->height));
    return part;
}

struct area take_left(struct area *area, int width)
{
    struct area part = *area;
    part.width = clamp(width, area->width);
    area->x += part.width;
    area->width -= part.width;
    return part;
}

struct area take_right(struct area *area, int width)
{
    struct area part = *area;
    *area = take_left(&part, area->width - clamp(width, area->width));
    return part;
}

struct area area_row(struct area area, int y)
{
    take_top(&area, y);
    return take_top(&area, y >= 0);
}

static void append(struct shaped *shaped, wchar_t character)
{
    if (shaped->length == TEXT_LIMIT)
        return;
    shaped->characters[shaped->length++] = character;
    shaped->width += wcwidth(character);
}

static void append_escaped(struct shaped *shaped, char byte)
{
    char escape[ROCE_ESCAPE_GROWTH + 1];
    snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)byte);
    for (const char *next = escape; *next; next++)
        append(shaped, (wchar_t)*next);
}

static void shape(struct shaped *shaped, const char *text, bool unicode)
{
    char safe[TEXT_LIMIT];
    const char *next = roce_escape(safe, sizeof safe, text);

    shaped->length = shaped->width = 0;
    while (*next) {
        wchar_t character = (unsigned char)*next;
        int length = character < 0x80 ? 1 : unicode ? mbtowc(&character, next, MB_CUR_MAX) : -1;
        if (length > 0 && wcwidth(character) >= 0) {
            append(shaped, character);
            next += length;
        } else {
            append_escaped(shaped, *next++);
        }
    }
}

int text_width(struct area area, const char *text)
{
    struct shaped shaped;
    shape(&shaped, text, area.glyphs->unicode);
    return shaped.width;
}

/* Draws whole characters up to the column `end`. */
static int put(struct area area, int x, int y, int end, enum ink ink, const wchar_t *characters,
               int length)
{
    int count = 0;
    int after = x;
    while (count < length && after + wcwidth(characters[count]) <= ROCE_MIN(end, area.width))
        after += wcwidth(characters[count++]);
    if (count > 0 && x >= 0 && y >= 0 && y < area.height) {
        attrset(theme_attributes(ink, area.color));
        mvaddnwstr(area.y + y, area.x + x, characters, count);
    }
    return after;
}

int draw_repeated(struct area area, int x, int y, int count, enum ink ink, const char *glyph)
{
    struct shaped shaped;
    shape(&shaped, glyph, area.glyphs->unicode);
    for (int at = x; at < ROCE_MIN(x + count, area.width); at++)
        put(area, at, y, area.width, ink, shaped.characters, shaped.length);
    return x + ROCE_MAX(count, 0);
}

static int put_head(struct area area, int x, int y, int end, enum ink ink,
                    const struct shaped *shaped)
{
    if (x + shaped->width <= end)
        return put(area, x, y, end, ink, shaped->characters, shaped->length);
    if (x >= end)
        return x;
    x = put(area, x, y, end - 1, ink, shaped->characters, shaped->length);
    return draw_repeated(area, x, y, 1, ink, area.glyphs->ellipsis);
}

static void put_tail(struct area area, int x, int y, int end, enum ink ink,
                     const struct shaped *shaped)
{
    int skipped = 0;
    if (x + shaped->width > end) {
        x = draw_repeated(area, x, y, x < end, ink, area.glyphs->ellipsis);
        for (int width = shaped->width; x + width > end && skipped < shaped->length;)
            width -= wcwidth(shaped->characters[skipped++]);
    }
    put(area, x, y, end, ink, shaped->characters + skipped, shaped->length - skipped);
}

int draw_text(struct area area, int x, int y, enum ink ink, const char *text)
{
    struct shaped shaped;
    shape(&shaped, text, area.glyphs->unicode);
    return put_head(area, x, y, area.width, ink, &shaped);
}

int draw_format(struct area area, int x, int y, enum ink ink, const char *format, ...)
{
    char text[TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return draw_text(area, x, y, ink, text);
}

int draw_cell(struct area area, int x, int y, int width, enum align align, enum ink ink,
              const char *text)
{
    struct shaped shaped;
    int end = ROCE_MIN(x + width, area.width);

    shape(&shaped, text, area.glyphs->unicode);
    if (align == ALIGN_TAIL)
        put_tail(area, x, y, end, ink, &shaped);
    else if (align == ALIGN_RIGHT)
        put_head(area, ROCE_MAX(x + width - shaped.width, x), y, end, ink, &shaped);
    else
        put_head(area, x, y, end, ink, &shaped);
    return x + width;
}

struct area column_area(struct area row, bool is_wide, const struct fixed_column *columns,
                        size_t index)
{
    struct area cell = {0};

    for (size_t i = 0; i <= index; i++) {
        int width = is_wide ? columns[i].wide_width : columns[i].width;
        take_left(&row, width > 0);
        cell = take_left(&row, width);
    }
    return cell;
}

void draw_aligned(struct area cell, enum align align, enum ink ink, const char *text)
{
    draw_cell(cell, 0, 0, cell.width, align, ink, text);
}

void draw_fill(struct area area, enum ink ink)
{
    for (int y = 0; y < area.height; y++)
        draw_repeated(area, 0, y, area.width, ink, " ");
}

void draw_highlight(struct area area, int y, enum ink ink)
{
    attr_t attributes = theme_attributes(ink, area.color);
    if (y >= 0 && y < area.height && area.width > 0)
        mvchgat(area.y + y, area.x, area.width, attributes & ~A_COLOR,
                (short)PAIR_NUMBER(attributes), NULL);
}

int draw_rule(struct area area, enum ink ink, const char *title)
{
    draw_repeated(area, 0, 0, area.width, INK_FAINT, area.glyphs->horizontal);
    return *title ? draw_format(area, 1, 0, ink, " %s ", title) : 1;
}

void draw_scrollbar(struct area area, size_t top, size_t shown, size_t count)
{
    if (shown >= count || area.height < 2)
        return;
    size_t height = (size_t)area.height;
    size_t length = ROCE_MAX(height * shown / count, 1);
    size_t start = (height - length) * ROCE_MIN(top, count - shown) / (count - shown);
    for (size_t y = 0; y < height; y++) {
        bool on_thumb = y >= start && y < start + length;
        draw_text(area, area.width - 1, (int)y, on_thumb ? INK_LABEL : INK_FAINT,
                  on_thumb ? area.glyphs->thumb : area.glyphs->vertical);
    }
}
