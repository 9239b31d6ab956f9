#include "record/kernel/btf.h"

#include <bpf/btf.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/io.h"
#include "record/kernel/libbpf_log.h"

bool kernel_has_btf(void)
{
	return !access(KERNEL_BTF_PATH, R_OK);
}

const char *btf_path_for(const char *given)
{
	return kernel_has_btf() ? KERNEL_BTF_PATH : given;
}

const char *btf_why_unreadable(const char *path)
{
	struct stat status;

	if (stat(path, &status) || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS))
		return strerror(errno);
	if (!S_ISREG(status.st_mode))
		return "it is not a regular file";
	quieten_libbpf();

	struct btf *btf = btf__parse(path, NULL);
	const char *problem = NULL;

	if (!btf)
		problem = "it is neither raw BTF nor an ELF file with a .BTF section";
	else if (btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT) < 0)
		problem = "its types are not a kernel's";
	btf__free(btf);
	return problem;
}
