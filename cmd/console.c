#include "console.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_SECONDS 0.1
#define FIRST_LINE_SECONDS 5.0
#define LONGEST_LINE_SECONDS 600.0

static bool bar_is_showing;

static void clear_bar(void) {
    if (bar_is_showing)
        (void)fputs("\r\033[K", stderr);
    bar_is_showing = false;
}

static void say(const char *prefix, const char *message) {
    clear_bar();
    (void)fprintf(stderr, "%s%s\n", prefix, message);
}

static void write_message(void *quiet, peri_level level, const char *message) {
    if (level == PERI_WARNING || !quiet)
        say(level == PERI_WARNING ? "warning: " : "", message);
}

const peri_log *console_log(bool quiet) {
    static char marker;
    static const peri_log logs[] = {{write_message, NULL}, {write_message, &marker}};
    return &logs[quiet];
}

int console_fail(const peri_error *error) {
    say("error: ", error->message);
    return (int)error->status;
}

int console_print(peri_text *text) {
    peri_error error;
    peri_status status = peri_text_status(text, &error);
    clear_bar();
    if (status == PERI_OK && text->length &&
        (fwrite(text->data, 1, text->length, stdout) != text->length || fflush(stdout) != 0))
        status = PERI_FAIL(&error, "cannot write to standard output: %s", strerror(errno));
    peri_text_free(text);
    return status == PERI_OK ? 0 : console_fail(&error);
}

static peri_amount format_duration(double seconds) {
    peri_amount result = {"?"};
    if (seconds < 1e9) {
        const long whole = lround(seconds);
        (void)snprintf(result.text, sizeof result.text, "%ld:%02ld:%02ld", whole / 3600,
                       whole / 60 % 60, whole % 60);
    }
    return result;
}

static void draw_bar(double fraction, const char *figures) {
    struct winsize size = {0};
    const int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    char bar[40] = "";
    const int room = columns - (int)strlen(figures) - 4, width = room > 30 ? 30 : room;
    if (width >= 5) {
        bar[0] = '[';
        for (int i = 0; i < width; i++)
            bar[1 + i] = i < fraction * width ? '#' : '.';
        memcpy(bar + 1 + width, "] ", 3);
    }
    (void)fprintf(stderr, "\r%s%.*s\033[K", bar, columns - 1, figures);
    bar_is_showing = true;
}

void console_progress(void *context, const peri_progress *progress) {
    (void)context;
    static double began, next;
    static peri_progress first;
    static bool terminal;
    const double now = progress->wall_seconds;
    if (next == 0) {
        terminal = isatty(STDERR_FILENO);
        began = now;
        first = *progress;
        next = now + (terminal ? BAR_SECONDS : FIRST_LINE_SECONDS);
    }
    if (now < next)
        return;
    const double elapsed = now - began;
    next = now + (terminal ? BAR_SECONDS : peri_min(elapsed, LONGEST_LINE_SECONDS));
    const double left = elapsed * (1 - progress->fraction) / (progress->fraction - first.fraction);
    char figures[160];
    const int length = snprintf(
        figures, sizeof figures, "%3.0f%%  %.3g steps/s  %s left", floor(100 * progress->fraction),
        (double)(progress->steps - first.steps) / elapsed, format_duration(left).text);
    if (!isnan(progress->energy_error))
        (void)snprintf(figures + length, sizeof figures - (size_t)length, "  energy error %.1e",
                       progress->energy_error);
    if (terminal)
        draw_bar(progress->fraction, figures);
    else
        (void)fprintf(stderr, "%s  t = %.6g\n", figures, progress->time);
}
