/* Downloads debug files from debuginfod servers, in a child process that has no privileges. */
#pragma once

#include "symbolizer/index/format.h"

struct debuginfod {
	const char *urls; /* as in $DEBUGINFOD_URLS, or NULL to download nothing */
	int cache;	  /* an open folder; downloads are kept in its subfolder "debuginfod" */
};

/*
 * Returns a descriptor of the file that the servers have for a build ID, or a negative errno.
 * -EINTR means that the child was killed, so the servers may still have the file.
 */
int debuginfod_fetch(const struct debuginfod *servers, const struct build_id *id);
