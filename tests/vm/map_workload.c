/* Reads a large BPF map without pause. The kernel skips classic programs during a read. */
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	static char value[256 * 1024];
	static union bpf_attr creation = { .map_type = BPF_MAP_TYPE_ARRAY,
					   .key_size = sizeof(uint32_t),
					   .value_size = sizeof(value),
					   .max_entries = 1 },
			      lookup;
	const long map = syscall(SYS_bpf, BPF_MAP_CREATE, &creation, sizeof(creation));
	const uint32_t key = 0;

	if (map < 0)
		err(1, "BPF_MAP_CREATE");
	/* So that every other task preempts it. */
	if (setpriority(PRIO_PROCESS, 0, 19))
		err(1, "setpriority");
	lookup.map_fd = (uint32_t)map;
	lookup.key = (uintptr_t)&key;
	lookup.value = (uintptr_t)value;
	while (!syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &lookup, sizeof(lookup)))
		continue;
	err(1, "BPF_MAP_LOOKUP_ELEM");
}
