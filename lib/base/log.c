#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void peri_say(const peri_log *log, peri_level level, const char *format, ...) {
    if (!log)
        return;
    char message[PERI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log->write(log->context, level, message);
}
