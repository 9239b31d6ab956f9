/* Chooses the archive that a command uses when --dir is not given. */
#pragma once

#define LOCAL_ARCHIVE "flamelog.data"
#define SERVICE_ARCHIVE "/var/lib/flamelog"

/* Returns $FLAMELOG_DIR if that is set and not empty, and `otherwise` if not. */
const char *default_archive(const char *otherwise);

/* Returns $FLAMELOG_DIR, or else the local archive if it exists, or else the service's. */
const char *default_archive_to_read(void);
