#include "io/lines.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <zlib.h>

/* UTF-8 takes at most three bytes for two of UTF-16. */
enum { CHUNK = 1 << 16, CAPACITY = PERI_LONGEST_LINE + 2 * CHUNK };

typedef struct peri_line_source {
    gzFile file;
    iconv_t decoder;   /* if utf16 */
    size_t undecoded;  /* bytes of `wide` that wait for the rest of their character */
    size_t start, end; /* of what is unread in `text` */
    size_t tidied;     /* up to here, every line ends in LF */
    bool after_return, has_nul, drained;
    char wide[CHUNK], text[CAPACITY];
} source;

static peri_status refuse_bytes(const peri_lines *lines, const char *why, peri_error *error) {
    return PERI_REFUSE(error, "%s:%zu: %s", lines->path, lines->number + 1, why);
}

static peri_status unpack(peri_lines *lines, char *into, size_t size, size_t *count,
                          peri_error *error) {
    const int got = gzread(lines->source->file, into, (unsigned)size);
    const int cause = errno;
    int code;
    (void)gzerror(lines->source->file, &code);
    *count = got > 0 ? (size_t)got : 0;
    if (code == Z_MEM_ERROR)
        return PERI_FAIL(error, "%s: out of memory", lines->path);
    if (code == Z_ERRNO)
        return PERI_REFUSE(error, "%s: cannot read the file: %s", lines->path, strerror(cause));
    if (code != Z_OK)
        return PERI_REFUSE(error, "%s: the gzip file is %s; fetch or pack it again", lines->path,
                           code == Z_BUF_ERROR ? "truncated" : "damaged");
    lines->source->drained = *count < size;
    return PERI_OK;
}

static peri_status decode(peri_lines *lines, peri_error *error) {
    source *from = lines->source;
    char *in = from->wide, *out = from->text + from->end;
    size_t room = CAPACITY - 1 - from->end;
    if (iconv(from->decoder, &in, &from->undecoded, &out, &room) == (size_t)-1 &&
        (errno != EINVAL || from->drained))
        return refuse_bytes(lines,
                            "the UTF-16 text is cut short or damaged, here or further on; save "
                            "the file again",
                            error);
    memmove(from->wide, in, from->undecoded);
    from->end = (size_t)(out - from->text);
    return PERI_OK;
}

static peri_status fetch(peri_lines *lines, peri_error *error) {
    source *from = lines->source;
    size_t count;
    if (!lines->utf16) {
        PERI_TRY(unpack(lines, from->text + from->end, CHUNK, &count, error));
        from->end += count;
        return PERI_OK;
    }
    PERI_TRY(unpack(lines, from->wide + from->undecoded, CHUNK - from->undecoded, &count, error));
    from->undecoded += count;
    return decode(lines, error);
}

static peri_status heed_mark(peri_lines *lines, peri_error *error) {
    source *from = lines->source;
    if (from->end >= 3 && memcmp(from->text, "\xef\xbb\xbf", 3) == 0)
        from->start = from->tidied = 3;
    const bool little = memcmp(from->text, "\xff\xfe", 2) == 0;
    if (!little && memcmp(from->text, "\xfe\xff", 2) != 0)
        return PERI_OK;
    from->decoder = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
    if (from->decoder == (iconv_t)-1) // NOLINT(performance-no-int-to-ptr): iconv's own convention
        return refuse_bytes(lines, "this system cannot read UTF-16; save the file as UTF-8", error);
    lines->utf16 = true;
    from->undecoded = from->end - 2;
    memcpy(from->wide, from->text + 2, from->undecoded);
    from->end = 0;
    return decode(lines, error);
}

peri_status peri_lines_open(peri_lines *lines, const char *path, peri_error *error) {
    *lines = (peri_lines){.path = path, .source = peri_alloc(1, sizeof(source), error)};
    if (!lines->source)
        return PERI_FAILED;
    lines->source->file = gzopen(path, "rbe");
    if (!lines->source->file)
        return PERI_REFUSE(error, "%s: cannot open the file: %s", path, strerror(errno));
    PERI_TRY(fetch(lines, error));
    lines->gzipped = !gzdirect(lines->source->file);
    return heed_mark(lines, error);
}

void peri_lines_close(peri_lines *lines) {
    if (lines->source && lines->source->file)
        (void)gzclose(lines->source->file);
    if (lines->source && lines->utf16)
        (void)iconv_close(lines->source->decoder);
    peri_free(lines->source);
    lines->source = NULL;
}

peri_status peri_lines_head(peri_lines *lines, char *head, size_t size, size_t *count,
                            peri_error *error) {
    const source *from = lines->source;
    if (lines->number > 0)
        return PERI_FAIL(error, "%s: the head of the file has been read already", lines->path);
    *count = from->end - from->start < size ? from->end - from->start : size;
    memcpy(head, from->text + from->start, *count);
    return PERI_OK;
}

/* Turns CRLF and CR into LF in what has newly arrived. */
static void tidy(source *from) {
    char *out = from->text + from->tidied;
    const char *in = out, *end = from->text + from->end;
    from->has_nul |= memchr(in, '\0', (size_t)(end - in)) != NULL;
    while (in < end) {
        in += from->after_return && *in == '\n';
        const char *found = memchr(in, '\r', (size_t)(end - in));
        const size_t count = (size_t)((found ? found : end) - in);
        if (out != in)
            memmove(out, in, count);
        in += count;
        out += count;
        from->after_return = found != NULL;
        if (found) {
            *out++ = '\n';
            in++;
        }
    }
    from->tidied = from->end = (size_t)(out - from->text);
}

/* Leaves `*ending` NULL if the file ends first, or the line is too long. */
static peri_status find_ending(peri_lines *lines, char **ending, peri_error *error) {
    source *from = lines->source;
    for (;;) {
        if (from->tidied < from->end)
            tidy(from);
        const size_t held = from->end - from->start;
        *ending = memchr(from->text + from->start, '\n', held);
        if (*ending || from->drained || held > PERI_LONGEST_LINE)
            return PERI_OK;
        memmove(from->text, from->text + from->start, held);
        from->start = 0;
        from->tidied = from->end = held;
        PERI_TRY(fetch(lines, error));
    }
}

peri_status peri_lines_next(peri_lines *lines, peri_error *error) {
    source *from = lines->source;
    char *ending;
    lines->line = NULL;
    lines->length = 0;
    PERI_TRY(find_ending(lines, &ending, error));
    if (from->start == from->end)
        return PERI_OK;
    char *line = from->text + from->start;
    const size_t length = ending ? (size_t)(ending - line) : from->end - from->start;
    if (length > PERI_LONGEST_LINE)
        return refuse_bytes(lines, "the line is longer than the limit of 1 MiB", error);
    line[length] = '\0';
    if (from->has_nul && strlen(line) < length)
        return PERI_REFUSE(error, "%s:%zu: byte %zu of the line is a NUL; save the file as text",
                           lines->path, lines->number + 1, strlen(line) + 1);
    from->start += length + (ending != NULL);
    lines->number++;
    lines->line = line;
    lines->length = length;
    lines->unfinished = !ending;
    return PERI_OK;
}
