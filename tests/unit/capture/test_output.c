/* Output files that appear whole or not at all. */
#include "capture/output.h"
#include "reading.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/rocescope-output-XXXXXX";
static struct roce_capture_error error;

static void enter_folder(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TestSuite(output, .init = enter_folder, .fini = remove_folder);

static int count_entries(void)
{
    DIR *directory = opendir(".");
    int count = -2;

    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static struct roce_output *start(const char *path, const char *text)
{
    struct roce_output *output = roce_output_open(path, &error);

    cr_assert_not_null(output, "%s", error.message);
    fputs(text, roce_output_stream(output));
    return output;
}

static void write_text(const char *path, const char *text)
{
    cr_assert(roce_output_commit(start(path, text), &error), "%s", error.message);
}

static void assert_holds(const char *path, const char *expected)
{
    char text[64] = "";
    int fd = open(path, O_RDONLY | O_NONBLOCK);

    cr_assert_geq(read(fd, text, sizeof text - 1), 0);
    close(fd);
    cr_assert_str_eq(text, expected);
}

static unsigned permissions(const char *path)
{
    struct stat status;

    cr_assert_eq(stat(path, &status), 0);
    return status.st_mode & ACCESSPERMS;
}

Test(output, the_old_file_stands_until_the_commit)
{
    umask(027);
    write_text("out", "old");
    cr_assert_eq(permissions("out"), 0640);
    chmod("out", 0600);

    struct roce_output *output = start("out", "new");
    fflush(roce_output_stream(output));
    assert_holds("out", "old");
    cr_assert(roce_output_commit(output, &error));
    assert_holds("out", "new");
    cr_assert_eq(permissions("out"), 0600);
    cr_assert_eq(count_entries(), 1);
}

Test(output, discarding_leaves_nothing)
{
    roce_output_discard(start("out", "text"));
    cr_assert_eq(count_entries(), 0);
}

Test(output, a_failed_write_keeps_the_old_file_and_names_the_cause)
{
    struct rlimit limit;

    write_text("out", "old");
    struct roce_output *output = start("out", "");
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max});
    fprintf(roce_output_stream(output), "%200000s", "");
    setrlimit(RLIMIT_FSIZE, &limit);

    cr_assert_not(roce_output_commit(output, &error));
    cr_assert_str_eq(error.message, "cannot write out: File too large");
    assert_holds("out", "old");
    cr_assert_eq(count_entries(), 1);
}

Test(output, symbolic_links_stay)
{
    struct stat status;

    cr_assert(mkdir("sub", 0700) == 0 && symlink("../real", "sub/link") == 0);
    write_text("sub/link", "created");
    write_text("sub/link", "replaced");
    assert_holds("real", "replaced");
    cr_assert(lstat("sub/link", &status) == 0 && S_ISLNK(status.st_mode));
}

Test(output, fifos_and_descriptors_are_written_directly)
{
    cr_assert_eq(mkfifo("fifo", 0600), 0);
    int listener = open("fifo", O_RDWR);
    write_text("fifo", "through");
    assert_holds("fifo", "through");
    close(listener);

    dup2(open("log", O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO);
    write_text("-", "one ");
    write_text("/dev/stdout", "two");
    assert_holds("log", "one two");
}

Test(output, unwritable_paths)
{
    cr_assert_null(roce_output_open("absent/out", &error));
    cr_assert_str_eq(error.message, "cannot write absent/out: No such file or directory");
    cr_assert_null(roce_output_open(".", &error));
    assert_contains(error.message, "Is a directory");
    cr_assert_null(roce_output_open("", &error));
    cr_assert_not(roce_output_commit(start("/dev/full", "text"), &error));
    cr_assert_str_eq(error.message, "cannot write /dev/full: No space left on device");
    cr_assert_eq(count_entries(), 0);
}
