/* Laying out the text report: headings, wrapped paragraphs and tables, all within its width. */
#ifndef ROCE_REPORT_PAGE_H
#define ROCE_REPORT_PAGE_H

#include "report/printer.h"
#include "report/style.h"
#include "report/units.h"

#define PAGE_WIDTH     100
#define NARROWEST_PAGE 60
#define WIDEST_PAGE    132 /* longer lines of prose are hard to follow */
#define PAGE_MARGIN    2
#define PARAGRAPH_SIZE 4096

struct page {
    struct roce_printer *printer;
    bool color;
    size_t width; /* as asked for; 0 is PAGE_WIDTH */
    bool started;
    bool is_apart; /* the next paragraph gets a blank line before it */
    size_t margin;
    size_t length;
    bool is_list;
    /* If set, this is given each paragraph as it is, in place of laying it out, and no table. */
    void (*divert)(struct roce_printer *printer, const char *label, const char *text);
    char paragraph[PARAGRAPH_SIZE];
};

static inline size_t roce_page_width(const struct page *page)
{
    return page->width ? ROCE_MIN(ROCE_MAX(page->width, NARROWEST_PAGE), WIDEST_PAGE) : PAGE_WIDTH;
}

/* Ends the paragraph that was gathered as a heading. */
void roce_page_headline(struct page *page, enum roce_style style);
void roce_page_heading(struct page *page, const char *format, ...) ROCE_PRINTF(2, 3);
void roce_page_blank(struct page *page);
void roce_page_styled(struct page *page, enum roce_style style, const char *text);

/*
 * A paragraph is gathered, then escaped and wrapped as a whole, so its arguments may hold any
 * bytes. roce_page_item() puts ", " first, unless the paragraph is empty or ends with a space or
 * "(".
 */
void roce_page_add(struct page *page, const char *format, ...) ROCE_PRINTF(2, 3);
void roce_page_item(struct page *page, const char *format, ...) ROCE_PRINTF(2, 3);

/* Writes what was gathered, if anything, at the margin or, with a label, in a second column. */
void roce_page_end(struct page *page, const char *label);
void roce_page_end_styled(struct page *page, const char *label, enum roce_style style);

/* Both steps at once. */
void roce_page_text(struct page *page, const char *label, const char *format, ...)
    ROCE_PRINTF(3, 4);

#define TABLE_COLUMNS 16

enum column_flag {
    COLUMN_LEFT = 1 << 0,     /* aligned; the default is right */
    COLUMN_OPTIONAL = 1 << 1, /* left out if it holds nothing but "0" and "-" */
    COLUMN_YIELDS = 1 << 2,   /* narrows to fit the page; what follows a longer cell drops a line */
    COLUMN_SPARE = 1 << 3,    /* left out if that helps on a page narrower than PAGE_WIDTH */
};

struct column {
    const char *heading;
    unsigned flags;
};

struct table;

/*
 * `rows` gives every cell in order, and is called twice: to measure, then to write. So a table of
 * any length needs no memory. Cells are the program's own ASCII.
 */
void roce_table(struct page *page, const struct column *columns, size_t count,
                void (*rows)(struct table *table, const void *context), const void *context);
void roce_cell(struct table *table, const char *text);
void roce_cell_styled(struct table *table, enum roce_style style, const char *text);

/* A user's name for something, which may hold any bytes, and is shortened if long; or NULL. */
void roce_cell_name(struct table *table, const char *name);

#endif
