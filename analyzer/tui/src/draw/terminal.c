#include "draw/terminal.h"

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "draw/rescue.h"

#define ESCAPE_DELAY_MS 40
#define GRACE_SECONDS   5 /* for an orderly exit, which a stalled terminal would block for ever */

static void on_end(int number);
static void on_suspend(int number);
static void on_change(int number);
static void on_fatal(int number);

static const struct {
    int number;
    void (*handler)(int number);
} handlers[] = {
    {SIGINT, on_end},     {SIGTERM, on_end},     {SIGHUP, on_end},    {SIGTSTP, on_suspend},
    {SIGCONT, on_change}, {SIGWINCH, on_change}, {SIGALRM, on_fatal}, {SIGQUIT, on_fatal},
    {SIGABRT, on_fatal},  {SIGSEGV, on_fatal},   {SIGFPE, on_fatal},  {SIGILL, on_fatal},
    {SIGUSR1, on_fatal},  {SIGUSR2, on_fatal},   {SIGXCPU, on_fatal},
};

static volatile sig_atomic_t ending_signal;
static volatile sig_atomic_t suspending;
static volatile sig_atomic_t changed;

static struct {
    SCREEN *screen;
    FILE *keyboard;
    struct area look;
    bool may_have_keys; /* ncurses can hold some that poll() knows nothing of */
    bool has_caret;
    int caret_x;
    int caret_y;
    struct sigaction former[ROCE_COUNT(handlers)];
} terminal;

static void on_end(int number)
{
    if (!ending_signal)
        alarm(GRACE_SECONDS);
    ending_signal = number;
}

static void on_suspend(int number)
{
    suspending = number;
}

static void on_change(int number)
{
    changed = number;
}

static void release_signals(void)
{
    for (size_t i = 0; i < ROCE_COUNT(handlers); i++)
        sigaction(handlers[i].number, &terminal.former[i], NULL);
}

static void on_fatal(int number)
{
    rescue_terminal();
    release_signals();
    raise(number == SIGALRM && ending_signal ? ending_signal : number);
}

/* ncurses installs its own handlers only where it finds none. */
static void catch_signals(void)
{
    for (size_t i = 0; i < ROCE_COUNT(handlers); i++) {
        struct sigaction action = {.sa_handler = handlers[i].handler, .sa_flags = SA_RESTART};
        sigaction(handlers[i].number, NULL, &terminal.former[i]);
        if (terminal.former[i].sa_handler != SIG_IGN)
            sigaction(handlers[i].number, &action, NULL);
    }
}

/* The Linux console's font, like a real VT's, has neither eighth blocks nor Braille. */
static bool can_show_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 && strncmp(termname(), "linux", 5) != 0 &&
           strncmp(termname(), "vt", 2) != 0;
}

/* Asked beforehand, because a newterm() that fails leaks memory. */
static bool can_move_cursor(void)
{
    int problem;

    if (setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return false;
    bool can = cursor_address != NULL;
    del_curterm(cur_term);
    return can;
}

static bool start_curses(struct roce_capture_error *error)
{
    const char *type = getenv("TERM");

    terminal.screen = can_move_cursor() ? newterm(NULL, stdout, terminal.keyboard) : NULL;
    if (terminal.screen)
        return true;
    snprintf(error->message, sizeof error->message,
             "cannot draw on a terminal of type '%s'; set TERM, or use 'rocescope monitor'",
             type ? type : "");
    return false;
}

bool terminal_open(bool color, bool unicode, struct roce_capture_error *error)
{
    /* Standard input may be the capture. */
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard) {
        snprintf(error->message, sizeof error->message,
                 "cannot read keys from /dev/tty: %s; without a terminal, use 'rocescope monitor'",
                 strerror(errno));
        return false;
    }
    setlocale(LC_CTYPE, "");
    rescue_save_modes();
    catch_signals();
    use_tioctl(true);
    if (!start_curses(error)) {
        terminal_close();
        return false;
    }
    rescue_save_sequences();
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    terminal.look.glyphs = theme_glyphs(unicode && can_show_unicode());
    terminal.look.color = color && has_colors();
    if (terminal.look.color)
        theme_start_colors();
    return true;
}

void terminal_close(void)
{
    if (terminal.screen) {
        endwin();
        delscreen(terminal.screen);
        terminal.screen = NULL;
    }
    if (terminal.keyboard != stdin)
        fclose(terminal.keyboard);
    alarm(0);
    release_signals();
}

static void suspend(void)
{
    suspending = 0;
    endwin();
    release_signals();
    raise(SIGTSTP);
    catch_signals();
    changed = SIGCONT;
}

/* While the program was stopped, a shell may have had the terminal, and its size may differ. */
static void adapt(void)
{
    struct winsize size;

    changed = 0;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    if (!isendwin())
        reset_prog_mode();
    terminal_forget();
}

bool terminal_wait(int descriptor)
{
    struct pollfd waits[] = {
        {.fd = fileno(terminal.keyboard), .events = POLLIN},
        {.fd = descriptor, .events = POLLIN},
    };
    sigset_t all;
    sigset_t usual;

    /* A signal between the look at the flags and the sleep would otherwise be slept through. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    if (!ending_signal && !suspending && !changed && !terminal.may_have_keys)
        ppoll(waits, ROCE_COUNT(waits), NULL, &usual);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);

    if (suspending && !ending_signal)
        suspend();
    if (ending_signal || waits[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        return false;
    if (changed)
        adapt();
    return true;
}

static int function_key(wint_t code)
{
    static const struct {
        wint_t code;
        enum key key;
    } keys[] = {
        {KEY_UP, PRESS_UP},
        {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},
        {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_ENTER, PRESS_ENTER},
        {KEY_F(1), PRESS_F1},
        {KEY_F(10), PRESS_F10},
        {KEY_BACKSPACE, PRESS_BACKSPACE},
    };
    for (size_t i = 0; i < ROCE_COUNT(keys); i++)
        if (keys[i].code == code)
            return (int)keys[i].key;
    return PRESS_OTHER;
}

int terminal_key(void)
{
    wint_t code;

    /* Reading would otherwise send a picture that the next key is about to replace. */
    wnoutrefresh(stdscr);
    int kind = get_wch(&code);
    terminal.may_have_keys = kind != ERR;
    if (kind == ERR)
        return PRESS_NONE;
    if (kind == KEY_CODE_YES)
        return function_key(code);
    if (code == '\n')
        return PRESS_ENTER;
    if (code == '\b')
        return PRESS_BACKSPACE;
    return code ? (int)code : PRESS_OTHER;
}

struct area terminal_begin(void)
{
    attrset(A_NORMAL);
    erase();
    terminal.has_caret = false;
    getmaxyx(stdscr, terminal.look.height, terminal.look.width);
    return terminal.look;
}

void terminal_place_caret(struct area area, int x)
{
    terminal.has_caret = area.height > 0 && x < area.width;
    terminal.caret_x = area.x + x;
    terminal.caret_y = area.y;
}

void terminal_show(void)
{
    if (terminal.has_caret)
        move(terminal.caret_y, terminal.caret_x);
    refresh();
    curs_set(terminal.has_caret);
}

void terminal_forget(void)
{
    clearok(curscr, true);
}
