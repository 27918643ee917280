/* summary.json: the state and the verdict of a run, for scripts. */
#pragma once

#include "run/run.h"

enum { PERI_SUMMARY_FORMAT = 1 };

void peri_summary_add(peri_text *text, const peri_run *run);

const char *peri_run_status_name(peri_run_status status);
