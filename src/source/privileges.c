#include "source/privileges.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/system.h"

/* Debian's and Android's kernels add levels above this, at which CAP_PERFMON is not enough. */
#define MAINLINE_PARANOIA 2

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, held))
		return !geteuid();
	return held[CAP_TO_INDEX(capability)].effective >> capability % 32 & 1;
}

bool gs_may_trace(void)
{
	return has_capability(CAP_SYS_ADMIN) ||
	       (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

const char *gs_cure_for_refusal(int cause)
{
	char paranoia[16];

	if (has_capability(CAP_SYS_ADMIN) || !gs_may_trace())
		return NULL;
	gs_read_file(paranoia, sizeof(paranoia), "/proc/sys/kernel/perf_event_paranoid");
	if (cause == EACCES && strtol(paranoia, NULL, 10) > MAINLINE_PARANOIA)
		return "Run gpusnoop with sudo, or let CAP_PERFMON be enough: `sudo sysctl "
		       "kernel.perf_event_paranoid=2`";
	if (cause == EPERM)
		return "Use --source bpf-tracefs, as a module's BTF needs CAP_SYS_ADMIN; or look "
		       "in "
		       "dmesg for kernel lockdown or an SELinux denial";
	return NULL;
}
