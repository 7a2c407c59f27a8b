#include "page.h"

#include <ctype.h>
#include <stdarg.h>

#include "report/escape.h"

#define LABEL_WIDTH 14

static void write_styled(struct page *page, enum roce_style style, const char *text, size_t length)
{
    bool styled = page->color && style != ROCE_STYLE_PLAIN;
    if (styled)
        roce_print_style(page->printer, style);
    roce_print_bytes(page->printer, text, length);
    if (styled)
        roce_print_style(page->printer, ROCE_STYLE_PLAIN);
}

void roce_page_styled(struct page *page, enum roce_style style, const char *text)
{
    write_styled(page, style, text, strlen(text));
}

void roce_page_blank(struct page *page)
{
    roce_print_char(page->printer, '\n');
}

static ROCE_PRINTF(2, 0) void gather(struct page *page, const char *format, va_list arguments)
{
    size_t room = sizeof page->paragraph - page->length;
    int length = vsnprintf(page->paragraph + page->length, room, format, arguments);
    if (length > 0)
        page->length += ROCE_MIN((size_t)length, room - 1);
}

#define GATHER(page, format)                                                                       \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        gather(page, format, arguments);                                                           \
        va_end(arguments);                                                                         \
    } while (0)

void roce_page_add(struct page *page, const char *format, ...)
{
    GATHER(page, format);
}

void roce_page_item(struct page *page, const char *format, ...)
{
    if (page->length > 0 && !strchr(" (", page->paragraph[page->length - 1]))
        roce_page_add(page, ", ");
    page->is_list = true;
    GATHER(page, format);
}

void roce_page_text(struct page *page, const char *label, const char *format, ...)
{
    GATHER(page, format);
    roce_page_end(page, label);
}

void roce_page_headline(struct page *page, enum roce_style style)
{
    page->is_apart = page->started;
    page->started = true;
    page->margin = 0;
    roce_page_end_styled(page, NULL, style);
    page->margin = PAGE_MARGIN;
}

void roce_page_heading(struct page *page, const char *format, ...)
{
    GATHER(page, format);
    roce_page_headline(page, ROCE_STYLE_HEADING);
}

/* Keeps a number with its unit ("12 ms") and with its name ("QP 17"). */
static bool may_break_at(const char *space)
{
    unsigned char before = (unsigned char)space[-1];
    return *space == ' ' && !isdigit(before) &&
           !(isupper(before) && isdigit((unsigned char)space[1]));
}

/* An apostrophe that begins a word opens a quotation, and any other ends it. */
static bool is_quoted_after(const char *text, size_t at, bool was_quoted)
{
    return text[at] == '\'' ? at == 0 || text[at - 1] == ' ' : was_quoted;
}

/*
 * A list breaks between its items if it can, and a quoted command stays whole, to be copied. A name
 * too long for a line is split.
 */
static size_t line_length(const char *text, size_t width, bool is_list)
{
    size_t length = 0;
    size_t last_space = 0;
    size_t last_good = 0;
    bool is_quoted = false;
    for (size_t used = 0; text[length];) {
        is_quoted = is_quoted_after(text, length, is_quoted);
        if (length > 0 && may_break_at(text + length)) {
            last_space = length;
            if (is_list ? text[length - 1] == ',' : !is_quoted)
                last_good = length;
        }
        size_t columns;
        size_t bytes = roce_next_character(text + length, &columns);
        used += columns;
        if (used > width)
            return last_good ? last_good : last_space ? last_space : length;
        length += bytes;
    }
    return length;
}

void roce_page_end_styled(struct page *page, const char *label, enum roce_style style)
{
    if (page->length == 0)
        return;
    if (page->divert) {
        page->length = 0;
        page->divert(page->printer, label, page->paragraph);
        return;
    }
    char escaped[PARAGRAPH_SIZE * ROCE_ESCAPE_GROWTH];
    const char *text = roce_escape(escaped, sizeof escaped, page->paragraph);
    size_t indent = page->margin + (label ? LABEL_WIDTH : 0);
    size_t column = 0;
    bool is_list = page->is_list;
    page->length = 0;
    page->is_list = false;

    if (page->is_apart)
        roce_page_blank(page);
    page->is_apart = false;
    if (label && *label) {
        roce_print_spaces(page->printer, page->margin);
        roce_page_styled(page, ROCE_STYLE_FAINT, label);
        column = ROCE_MIN(page->margin + strlen(label), indent);
    }
    for (; *text; column = 0) {
        size_t length = line_length(text, roce_page_width(page) - indent, is_list);
        size_t inked = length;
        while (inked > 0 && text[inked - 1] == ' ')
            inked--;
        roce_print_spaces(page->printer, indent - column);
        write_styled(page, style, text, inked);
        roce_print_char(page->printer, '\n');
        text += length;
        text += strspn(text, " ");
        indent = ROCE_MAX(indent, PAGE_MARGIN);
    }
}

void roce_page_end(struct page *page, const char *label)
{
    roce_page_end_styled(page, label, ROCE_STYLE_PLAIN);
}
