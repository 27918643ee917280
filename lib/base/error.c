#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void peri_error_set(peri_error *error, peri_status status, const char *format, ...) {
    /* Formatted aside, so that an argument may be the message that is being replaced. */
    char message[PERI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, strlen(message) + 1);
    error->status = status;
}
