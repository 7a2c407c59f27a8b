/* A line of text, or a question, on the bottom row. */
#include <limits.h>
#include <wchar.h>
#include <wctype.h>

#include "app.h"

#define IS_CONTINUATION(byte) (((byte)&0xC0) == 0x80)

void prompt_open(struct app *app, const struct prompt_type *type, const char *text)
{
    app->prompt = (struct prompt){.type = type};
    snprintf(app->prompt.text, sizeof app->prompt.text, "%s", text);
}

static void close_prompt(struct app *app, bool accepted)
{
    const struct prompt_type *type = app->prompt.type;

    app->prompt.type = NULL;
    if (accepted)
        type->accept(app);
    else if (type->cancel)
        type->cancel(app);
}

static void erase_character(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && IS_CONTINUATION(text[--length]))
        continue;
    text[length] = '\0';
}

static void erase_word(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    while (length > 0 && text[length - 1] != ' ')
        length--;
    text[length] = '\0';
}

static void insert(struct prompt *prompt, int key)
{
    char bytes[MB_LEN_MAX + 1] = "";
    size_t length = wcrtomb(bytes, (wchar_t)key, &(mbstate_t){0});
    size_t used = prompt->is_suggestion ? 0 : strlen(prompt->text);

    if (length != (size_t)-1 && used + length < prompt->type->size)
        memcpy(prompt->text + used, bytes, length + 1);
}

void prompt_key(struct app *app, int key)
{
    struct prompt *prompt = &app->prompt;

    if (prompt->type->is_question) {
        close_prompt(app, key == 'y' || key == 'Y');
        return;
    }
    if (key == PRESS_ENTER || key == PRESS_ESCAPE) {
        close_prompt(app, key == PRESS_ENTER);
        return;
    }
    if (key == PRESS_BACKSPACE)
        erase_character(prompt->text);
    else if (key == PRESS_CONTROL('W'))
        erase_word(prompt->text);
    else if (key == PRESS_CONTROL('U'))
        prompt->text[0] = '\0';
    else if (key < PRESS_UP && iswprint((wint_t)key))
        insert(prompt, key);
    prompt->is_suggestion = false;
    if (prompt->type->change)
        prompt->type->change(app);
}

void draw_prompt(const struct app *app, struct area area)
{
    const struct prompt *prompt = &app->prompt;
    int x = draw_format(area, 0, 0, prompt->type->is_question ? INK_NOTICE : INK_KEY_LABEL, " %s ",
                        prompt->type->label);
    int room = area.width - ++x - 1;
    int width = ROCE_MIN(text_width(area, prompt->text), room);

    draw_cell(area, x, 0, room, ALIGN_TAIL, prompt->is_suggestion ? INK_LABEL : INK_STRONG,
              prompt->text);
    terminal_place_caret(area, x + ROCE_MAX(width, 0));
}
