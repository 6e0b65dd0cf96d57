/* The maps that all families share, and the way into the ring. */
#ifndef GS_BPF_COMMON_H
#define GS_BPF_COMMON_H

#include "base.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <stdbool.h>

#include "handle.h"
#include "maps.h"

/* Returning 0 from a classic tracepoint would hide the event from perf. */
#define KEEP_EVENT 1

#define LRU_MAP(name, key_type, value_type, entries) \
	struct {                                     \
		__uint(type, BPF_MAP_TYPE_LRU_HASH); \
		__uint(max_entries, entries);        \
		__type(key, key_type);               \
		__type(value, value_type);           \
	} name SEC(".maps")

/* The loader maps these: reading by system call would make the kernel skip classic programs. */
#define MAPPED_VALUE(name, value_type)             \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);  \
		__uint(map_flags, BPF_F_MMAPABLE); \
		__uint(max_entries, 1);            \
		__type(key, __u32);                \
		__type(value, value_type);         \
	} name SEC(".maps")

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} gs_ring SEC(".maps");

MAPPED_VALUE(gs_stats, struct gs_statistics);
MAPPED_VALUE(gs_control, struct gs_control);

#include "accounts.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

/* Right whether the field is narrower, wider or unaligned in this kernel; left out if absent. */
#define COPY_FIELD(record, index, trace, field)                              \
	do {                                                                 \
		if (bpf_core_field_exists((trace)->field))                   \
			SET_NUMBER(record, index, READ_FIELD(trace, field)); \
	} while (0)

#define READ_FIELD(trace, field) BPF_CORE_READ_BITFIELD_PROBED(trace, field)

#define DYNAMIC_STRING(trace, field) \
	((const char *)(trace) + (READ_FIELD(trace, __data_loc_##field) & 0xffff))

#define SET_NUMBER(record, index, value) \
	((record)->number[index] = (value), (record)->head.present |= GS_NUMBER_BIT(index))

#define SET_TEXT(record, index, kernel_string)                                      \
	do {                                                                        \
		if (bpf_probe_read_kernel_str((record)->text[index], GS_TEXT_BYTES, \
					      kernel_string) > 0)                   \
			(record)->head.present |= GS_TEXT_BIT(index);               \
	} while (0)

#define RECORD_TYPE(name, number_count, text_count)   \
	struct name {                                 \
		struct gs_record head;                \
		__u64 number[number_count];           \
		char text[text_count][GS_TEXT_BYTES]; \
	}

/* Declares a stamped record, or leaves the program if tracing is not on. */
#define BEGIN_RECORD(type, name, family_id, event_id, idle_result)         \
	struct gs_control *const control = armed_control();                \
	if (!control)                                                      \
		return idle_result;                                        \
	struct type name = { .head = { .time_ns = bpf_ktime_get_ns(),      \
				       .family = (family_id),              \
				       .event = (event_id),                \
				       .numbers = sizeof(name.number) / 8, \
				       .texts = sizeof(name.text) / GS_TEXT_BYTES } }

static __always_inline struct gs_control *armed_control(void)
{
	const __u32 only = 0;
	struct gs_control *control = bpf_map_lookup_elem(&gs_control, &only);

	return control && control->armed ? control : NULL;
}

static __always_inline __u64 handle_of(const struct gs_control *control, __u64 address)
{
	return gs_handle_of(control->handle_salt, address);
}

static __always_inline void stamp_task(struct gs_record *head)
{
	const __u64 ids = bpf_get_current_pid_tgid();

	head->flags |= GS_RECORD_HAS_TASK;
	head->task.pid = ids >> 32;
	head->task.tid = (__u32)ids;
	head->task.uid = (__u32)bpf_get_current_uid_gid();
	bpf_get_current_comm(head->task.comm, sizeof(head->task.comm));
}

/* A wake-up costs ten times the tracing, so the reader is mostly left to its timer. */
static __always_inline void send(struct gs_control *control, struct gs_record *head, __u64 bytes)
{
	const __u32 only = 0;
	struct gs_statistics *stats = bpf_map_lookup_elem(&gs_stats, &only);
	const bool wake = head->flags & GS_RECORD_NEW_OWNER ||
			  bpf_ringbuf_query(&gs_ring, BPF_RB_AVAIL_DATA) > control->wake_at_bytes;

	if (!stats || control->pinned)
		return;
	if (!bpf_ringbuf_output(&gs_ring, head, bytes,
				wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP)) {
		__sync_fetch_and_add(&stats->events, 1);
		return;
	}
	if (!control->first_drop_ns)
		control->first_drop_ns = head->time_ns;
	control->last_drop_ns = head->time_ns;
	__sync_fetch_and_add(&stats->drops, 1);
}

#define SEND(control, record) send(control, &(record)->head, sizeof(*(record)))

/* With BTF the process can be named here, however soon it exits. */
static __always_inline void send_process(struct gs_control *control, const struct gs_record *event,
					 char comm[GS_COMM_BYTES])
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	struct gs_process_record process = { .head = *event };

	process.head.flags = GS_RECORD_PROCESS;
	process.start_ns = BPF_CORE_READ(task, group_leader, start_time);
	BPF_CORE_READ_STR_INTO(&process.comm, task, group_leader, comm);
	bpf_probe_read_user_str(process.name, sizeof(process.name),
				(const char *)BPF_CORE_READ(task, mm, arg_start));
	__builtin_memcpy(comm, process.comm, GS_COMM_BYTES);
	SEND(control, &process);
}

/* Has the event's task named, and makes it the account's owner if that has none. */
static __always_inline void introduce_owner(struct gs_control *control, struct gs_record *event,
					    struct gs_context_account *account, bool has_btf)
{
	char comm[GS_COMM_BYTES];

	__builtin_memcpy(comm, event->task.comm, sizeof(comm));
	if (has_btf)
		send_process(control, event, comm);
	else
		event->flags |= GS_RECORD_NEW_OWNER;
	if (account && !account->pid) {
		account->pid = event->task.pid;
		__builtin_memcpy(account->comm, comm, sizeof(comm));
	}
}

#endif
